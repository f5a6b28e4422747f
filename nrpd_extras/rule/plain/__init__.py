"""The calculation that a question asks for when it comes with no description.

Each form computes with the values of its operands: a change with a figure in two periods, an average with one in
several, a share with two figures. A word that no form accounts for is a refusal, and so are two parses that disagree.
"""
