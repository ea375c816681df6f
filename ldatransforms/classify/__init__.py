"""Classifiers for articles and headlines."""
