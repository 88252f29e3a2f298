"""Runs a sample of a launch's blocks, and works out from it what the whole launch would ask of a card."""
