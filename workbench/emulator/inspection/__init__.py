"""Checks and counts that watch a launch without taking part in it."""
