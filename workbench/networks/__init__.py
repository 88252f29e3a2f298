"""Layers in sequence, run and trained on the catalogue's kernels."""
