"""Finding near-copies of earlier articles."""
