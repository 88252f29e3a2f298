"""Work that takes many runs: compare, sweep, tune and bench."""
