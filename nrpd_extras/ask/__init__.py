"""Answers about a user's own tables: `Reasoner`, files of questions, and training on one's own questions."""
