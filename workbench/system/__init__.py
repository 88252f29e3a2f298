"""The machine's services: folders, locks, limits, progress and threads."""
