"""Methods beyond the paper. Each turns a question about a table into a program, as `interface.py` defines."""
