"""Scoring clusters against labels."""
