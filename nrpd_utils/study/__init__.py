"""A study: its settings, methods and data sets, carrying out its runs, and their records."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
