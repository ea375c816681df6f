"""Searching the titles and texts of a result."""
