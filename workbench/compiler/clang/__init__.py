"""Clang as the front end, for macOS, where NVIDIA publishes no compiler."""
