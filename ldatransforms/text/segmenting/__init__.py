"""Cutting text into words: jieba's precise mode as one kernel, with its tables."""
