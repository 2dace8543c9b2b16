"""The Celery worker: a module for each kind of job, the leases, and the sweeper."""
