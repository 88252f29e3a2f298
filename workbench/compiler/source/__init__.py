"""Reads and splits a user's text, without compiling it."""
