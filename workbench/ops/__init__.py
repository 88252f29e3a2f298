"""Operations: their sizes, inputs, NumPy references and kernel variants."""
