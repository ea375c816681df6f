"""Sort crawled news, Chinese and English, into stories and sub-topics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ldatransforms.clustering.evaluation.labels import evaluate
    from ldatransforms.clustering.nearest import nearest_articles, story_distances
    from ldatransforms.errors import UserError
    from ldatransforms.job.api import find_stories
    from ldatransforms.job.settings import Settings
    from ldatransforms.lda.model import TopicModel
    from ldatransforms.results import open_results

__all__ = [
    "Settings",
    "TopicModel",
    "UserError",
    "evaluate",
    "find_stories",
    "nearest_articles",
    "open_results",
    "story_distances",
]

# Imported on first use, so that `newstopics --help` loads neither numba nor pyarrow.
_HOMES = {
    "Settings": "job.settings",
    "TopicModel": "lda.model",
    "UserError": "errors",
    "find_stories": "job.api",
    "evaluate": "clustering.evaluation.labels",
    "nearest_articles": "clustering.nearest",
    "open_results": "results",
    "story_distances": "clustering.nearest",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
