"""The paper's method, in its order: descriptions, anonymization, generation, and what the model reads."""
