"""Runs Jobs on a real card. Only a worker process imports the modules that reach the driver."""
