"""Beam transforms over the plain library."""
