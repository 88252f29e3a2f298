"""Runs Jobs on a real card. Only a worker process imports the modules that import PyCUDA."""
