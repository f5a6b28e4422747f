"""Generating questions over SEC tables: NumReason-500, DescJargon-500 and the financial-jargon test set."""
