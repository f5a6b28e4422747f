"""Getting data in: downloads, SEC filings and prices, FinQA and TAT-QA."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
