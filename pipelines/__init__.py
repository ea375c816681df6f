"""The batch run, the feed, the report and the command line."""

DIRECT = "DirectRunner"  # the default runner, which works in this process
