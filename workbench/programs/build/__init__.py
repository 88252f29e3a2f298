"""Source files become an executable for the host, and a module for the device from each .cu file."""
