"""Sort crawled news, Chinese and English, into stories and sub-topics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ldatransforms.api import find_stories
    from ldatransforms.errors import UserError
    from ldatransforms.lda.model import TopicModel
    from ldatransforms.results import open_results
    from ldatransforms.settings import Settings

__all__ = ["Settings", "TopicModel", "UserError", "find_stories", "open_results"]

# Imported on first use, so that `newstopics --help` loads neither numba nor pyarrow.
_HOMES = {
    "Settings": "settings",
    "TopicModel": "lda.model",
    "UserError": "errors",
    "find_stories": "api",
    "open_results": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
