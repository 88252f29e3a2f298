"""Plain data that every other package shares: jobs, runs, findings and cards."""
