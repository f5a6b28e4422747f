"""One small model that reads a table's headers and a few sentences, and points at cells and numbers."""
