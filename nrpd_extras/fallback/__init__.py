"""Asking with a model. Today's rule answers first, and the model gets only what the rule refuses."""
