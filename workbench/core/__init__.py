"""Plain data that every other package shares: requests, jobs, results, findings and cards. No input or output."""
