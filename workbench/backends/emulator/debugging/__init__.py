"""Replays that answer one question: where a value came from, or what a thread did."""
