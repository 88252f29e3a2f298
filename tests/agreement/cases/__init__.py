"""Launches of the kernels in ../kernels, on which the emulator must agree with an H100."""
