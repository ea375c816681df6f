"""The job that sorts articles into stories: its settings, its stages and what it writes."""
