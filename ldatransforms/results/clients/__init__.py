"""The articles that mention the names on a watchlist."""
