"""A story written up from its own articles, for someone who has not followed it."""
