"""One reader for each kind of file. Each gives records, and knows nothing of articles."""
