"""The panels that users open, put together from widgets and pages."""
