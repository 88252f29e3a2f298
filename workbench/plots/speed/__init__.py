"""Pictures of times and costs."""
