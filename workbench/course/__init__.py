"""Teaching material: the gallery of bugs."""
