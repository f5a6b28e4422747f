"""The methods `guided` and `self_described`: small networks that pick the cells for a description's operands.

Nothing here imports `tables` or `solvers.rule`, so a change to those cannot alter a stored model's answers.
"""
