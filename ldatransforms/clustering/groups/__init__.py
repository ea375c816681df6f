"""A group of articles, summed up so that it can be compared with another."""
