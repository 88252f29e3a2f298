"""Exercises: their descriptions, learners' answers, and the checker."""
