"""Ways to choose the number of topics, K."""
