"""The bug gallery."""
