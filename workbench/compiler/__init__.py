"""CUDA source to PTX and machine code, with diagnostics and kernel signatures. Needs no GPU."""
