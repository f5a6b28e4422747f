"""Section IV.C: NumReason-500 and DescJargon-500, generated from statements, and the financial-jargon test set."""
