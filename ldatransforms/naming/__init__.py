"""Names, keywords and counts for stories and sub-topics."""
