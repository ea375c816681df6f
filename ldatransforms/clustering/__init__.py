"""Stories and sub-topics: distances, the single pass, reprints and names."""
