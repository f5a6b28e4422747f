"""People's files, read into facts: formats, layouts, periods, units and names."""
