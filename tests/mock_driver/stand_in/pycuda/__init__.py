"""As much of PyCUDA as the backend uses, for a machine that has not built it."""
