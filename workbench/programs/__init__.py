"""Whole programs: their host code runs for real, and a session serves its CUDA calls from a device."""
