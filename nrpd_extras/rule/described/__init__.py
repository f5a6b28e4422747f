"""Answering a question that comes with a description, which says what to compute but not for which cells.

The question supplies scopes, each a period or some labels. A name takes the first, and the next each time that it is
set against itself, so `[ a - a ] / a` is newer less older, over older. Start reading at `answer.py`.
"""
