"""A user's own kernel and one call of it become an operation, which panels, comparisons and the tuner can take."""
