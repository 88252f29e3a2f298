"""What can be edited of a variant beside its source: its launch, written as formulas, and its headers."""
