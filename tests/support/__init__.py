"""Real parts for tests and benchmarks: servers, Postgres, subjects and a browser."""
