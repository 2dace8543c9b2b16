"""A training job: its request, the plan that is checked at once, and the run."""
