"""As much of the first released rule as `guided` needs: its description parser, and its choice of cells.

`guided` takes this rule's choices, scores and doubts as input features, and stored models were trained on them.
A better rule here would change those models' answers without any error. Improve `nrpd_extras.rule` instead.
"""
