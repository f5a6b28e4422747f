"""The first released rule, with its description parser and its reading of headers. Its behaviour must not change.

`guided` takes this rule's choices, scores and doubts as input features, and stored models were trained on them.
A better rule here would change those models' answers without any error. Improve `solvers.rule` instead.
"""
