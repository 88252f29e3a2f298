"""The autotuner: tries the variants of an operation with their parameters, and survives them."""
