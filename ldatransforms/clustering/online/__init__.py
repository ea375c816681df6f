"""The pass that gives each article of a feed a story as soon as it arrives."""
