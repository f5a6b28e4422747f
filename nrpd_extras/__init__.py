"""Everything beyond the paper: the rule, `guided`, `whole_page`, and asking about one's own tables."""
