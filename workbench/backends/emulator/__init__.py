"""A PTX interpreter on NumPy. Each instruction runs over the active lanes of many blocks at once."""
