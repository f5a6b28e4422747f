"""A study: its settings, its runs, where they are stored, and the exhibits made from them."""
