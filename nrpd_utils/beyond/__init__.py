"""What the paper does not do: other ways to use a description, and answers about the reader's own tables."""
