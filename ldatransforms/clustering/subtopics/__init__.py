"""Dividing a story into its sub-topics."""
