"""A module for each kind of job, named as the kind, with `run(context: JobContext) -> Outcome`.

`run` raises InputError for what the user can mend. It changes nothing that others can see, since it may run twice.
"""
