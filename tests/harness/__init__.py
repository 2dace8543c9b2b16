"""Real parts for tests: the service, workers, PostgreSQL and Redis, each a process on a free loopback port."""
