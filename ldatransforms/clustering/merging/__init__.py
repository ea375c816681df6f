"""Merging groups of articles into stories, in rounds and on every core."""
