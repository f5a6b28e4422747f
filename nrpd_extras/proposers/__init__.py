"""A language model as proposer: it sees a question and a grid without its figures, and writes a formula."""
