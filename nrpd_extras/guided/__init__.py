"""The methods `guided` and `self_described`: small networks that pick the cells for a description's operands.

Nothing here imports `nrpd_utils.tables` or the rule in use, so no change to those alters a stored model's answers.
"""
