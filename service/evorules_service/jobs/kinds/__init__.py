"""A module for each kind of job, with its request: a JobRequest that can check itself."""
