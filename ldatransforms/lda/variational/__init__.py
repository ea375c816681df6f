"""Fitting LDA by variational EM, in one process or over shards."""
