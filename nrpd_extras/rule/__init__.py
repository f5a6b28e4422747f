"""The rule: it reads a question and a description over the facts of a table, with no training and no torch."""
