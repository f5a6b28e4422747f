"""The calculation that a question asks for when it comes with no description.

Each rule takes its own words out of the question, and hands the rest on: a change is of a figure in two periods, an
average of one in several, a share of two figures. A word that is left over at the end is a refusal.
"""
