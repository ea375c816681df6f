"""Fitting the weights of the default clustering method."""
