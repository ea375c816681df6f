"""Collapsed Gibbs sampling for LDA."""
