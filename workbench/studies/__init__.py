"""Work that takes many runs: comparing variants and benchmarking them."""
