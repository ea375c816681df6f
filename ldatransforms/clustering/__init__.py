"""Stories and sub-topics: the fitted rule, the pass that places new articles, and the revision."""
