"""`newstopics serve`: the page, backed by a result folder through JSON routes."""
