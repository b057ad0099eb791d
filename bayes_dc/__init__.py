"""A Bayesian Dixon-Coles football model: prices and title chances, each with a credible band.

The public names are listed in `__init__.pyi`. They load on first use, so that pricing never waits for PyMC and
`--help` waits for nothing.
"""

import lazy_loader

__version__ = "0.6.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
