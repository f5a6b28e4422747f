"""The benchmark and its baseline. Nothing in the reproduction imports this."""
