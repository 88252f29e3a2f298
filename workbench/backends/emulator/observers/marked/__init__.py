"""Runs a marked build beside the ordinary one, to find the faults that compiling hides."""
