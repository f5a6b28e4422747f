"""Exhibits. Everything here reads run records only, and imports neither torch nor any data."""
