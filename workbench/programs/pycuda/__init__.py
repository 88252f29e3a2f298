"""Stands in for PyCUDA, in a process that asks for it. `package` has the modules that a script imports."""
