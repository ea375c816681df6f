"""Result tables and atomic commits."""
