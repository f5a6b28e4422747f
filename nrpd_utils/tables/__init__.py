"""Reading tables as people save them, into facts: each number with its labels, period and unit."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
