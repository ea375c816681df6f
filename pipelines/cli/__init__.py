"""The newstopics command: one module for each sub-command."""
