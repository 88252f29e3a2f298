"""The instruction families. Importing one registers its decoders."""

from workbench.emulator.instructions import bits, compare, control, convert, floating, integer, move, transfer

__all__ = ["bits", "compare", "control", "convert", "floating", "integer", "move", "transfer"]
