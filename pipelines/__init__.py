"""The batch run, the feed, the report and the command line."""
