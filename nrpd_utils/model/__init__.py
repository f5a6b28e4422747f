"""The program generator and its training. The only folder that imports torch on import."""
