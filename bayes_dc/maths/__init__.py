"""Array arithmetic on scores, markets and odds. No files and no PyMC."""
