"""Finding words and phrases in the titles and texts of a result."""
