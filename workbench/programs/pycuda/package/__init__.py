"""`pycuda`, as far as courses use it."""

VERSION, VERSION_STATUS, VERSION_TEXT = (2026, 1), "", "2026.1"
