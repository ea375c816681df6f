"""Reading a result folder."""

from ldatransforms.results.folder import Results, open_results

__all__ = ["Results", "open_results"]
