"""Everything beyond the paper: the rule, `guided`, `whole_page`, and asking about one's own tables."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
