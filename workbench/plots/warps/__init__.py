"""Pictures of what the threads did."""
