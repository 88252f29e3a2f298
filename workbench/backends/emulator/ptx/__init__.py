"""PTX as data: its syntax, its parser and its number formats."""
