"""The transform that cuts articles into words."""

from functools import partial

import apache_beam as beam

from ldatransforms.stages import add_tokens
from ldatransforms.store.shards import Part
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.transforms.parts import each_part, layer_name


class Tokenize(beam.PTransform):
    """Adds `tokens` and `sentence_ends` to each batch of articles.

    It is stateless, keeps rows, windows and timestamps, and accepts unbounded collections. User
    dictionaries travel in `settings`, and are compiled once in each worker. Before a saved model, pass
    `model.tokenizer`.
    """

    def __init__(self, settings: TokenizerSettings | None = None, threads: int | None = None) -> None:
        super().__init__()
        self._settings = settings or TokenizerSettings()
        self._threads = threads

    def expand(self, articles: beam.PCollection) -> beam.PCollection:
        work = partial(_tokenize, self._settings, layer_name("tokens"))
        return articles | each_part(work, "Tokenising", self._threads)


def _tokenize(settings: TokenizerSettings, layer: str, part: Part, threads: int | None) -> list[Part]:
    return [add_tokens(part, settings, threads, layer)]
