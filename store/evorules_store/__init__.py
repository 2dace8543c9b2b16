"""Settings, tables, queries and the job state machine."""
