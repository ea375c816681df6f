"""Following a live feed: a loop of bounded pipelines, each committed with its source's position."""
