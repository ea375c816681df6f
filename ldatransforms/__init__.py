"""Sort news articles into topics, stories and sub-topics."""
