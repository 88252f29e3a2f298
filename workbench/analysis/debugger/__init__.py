"""Why an element is wrong, and what a thread did: `run.explain` and `run.steps`."""
