"""A fitted topic model: everything needed to give a new article its mixture."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ldatransforms.kernels.threads import even_ranges
from ldatransforms.lda import model_file
from ldatransforms.lda.coherence import top_words
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.inference import WordTable, infer_mixtures
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.store.files import StrPath
from ldatransforms.store.tables import TOPICS_SCHEMA
from ldatransforms.text.bags import count_bags
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens, offsets_of
from ldatransforms.text.vocabulary import Vocabulary

_TOKENS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel:
    """Topics, with the words they are made of and the way those words were cut.

    Attributes:
        boilerplate: The sorted uint64 hashes of the sentences that are dropped before anything else.
        counts: Row i is about word i of `vocabulary`.
        coherence: Each topic's NPMI on the articles that it was last fitted to.
        settings: The settings of the fit. A refresh uses them too.
        k_curve: The score of each number of topics that was tried, if K was searched for.
    """

    tokenizer: TokenizerSettings
    vocabulary: Vocabulary
    boilerplate: np.ndarray
    counts: TopicCounts
    coherence: np.ndarray
    settings: LdaSettings = field(default_factory=LdaSettings)
    k_curve: pa.Table | None = None

    def __repr__(self) -> str:
        return f"TopicModel({self.topics} topics, {len(self.vocabulary)} words, version {self.version})"

    def __getstate__(self) -> dict[str, Any]:
        # The word table is as large as the counts, and a worker can make its own.
        return {name: value for name, value in vars(self).items() if name != "_word_table"}

    @property
    def topics(self) -> int:
        """The number of topics, K."""
        return self.counts.topics

    @cached_property
    def version(self) -> str:
        """A hash of all that an article's mixture and keywords depend on."""
        return model_file.content_hash(self.tokenizer, self.vocabulary, self.boilerplate, self.counts)

    @cached_property
    def _word_table(self) -> WordTable:
        return WordTable.of(self.counts)

    def infer(self, tokens: Tokens, threads: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each article's mixture, as float32[articles, topics], and how many of its tokens the model knows.

        Where it knows none, the row is only the prior and should be stored as null. A row is the same, bit
        for bit, in any batch and on any number of threads.
        """
        offsets, word_ids = self.vocabulary.encode(tokens)
        mixtures = np.empty((len(tokens), self.topics), np.float32)
        for first, last in even_ranges(offsets, 1 + len(word_ids) // _TOKENS_AT_ONCE):
            bags = count_bags(
                offsets[first : last + 1] - offsets[first], word_ids[offsets[first] : offsets[last]]
            )
            mixtures[first:last] = infer_mixtures(bags, self._word_table, threads)
        return mixtures, np.diff(offsets)

    def counts_of(self, vocabulary: Vocabulary) -> np.ndarray:
        """`counts.word_topic` with a row for each word of another vocabulary; zeros for words it lacks."""
        places = self.vocabulary.lookup(vocabulary.words)
        word_topic = np.zeros((len(vocabulary), self.topics), np.float32)
        word_topic[places >= 0] = self.counts.word_topic[places[places >= 0]]
        return word_topic

    def topics_table(self, words: int = 20) -> pa.Table:
        """Each topic's top `words` with their probabilities, its share of the tokens and its coherence."""
        word_topic, prior = self.counts.word_topic, self.counts.topic_word_prior
        sizes = word_topic.sum(axis=0, dtype=np.float64)
        top = top_words(word_topic, words)
        owners, word_ids = np.nonzero(top >= 0)[0], top[top >= 0]
        weights = (word_topic[word_ids, owners] + prior) / (sizes[owners] + prior * len(word_topic))
        offsets = pa.array(offsets_of((top >= 0).sum(axis=1)), pa.int32())
        columns = [
            np.arange(self.topics, dtype=np.int32),
            pa.ListArray.from_arrays(offsets, self.vocabulary.words.take(word_ids)),
            pa.ListArray.from_arrays(offsets, weights.astype(np.float32)),
            (sizes / (sizes.sum() or 1)).astype(np.float32),
            self.coherence,
        ]
        return pa.table(columns, schema=TOPICS_SCHEMA)

    def files(self) -> dict[str, bytes]:
        """The content of each file of the model's folder."""
        return model_file.encode(
            self.version, **{part.name: getattr(self, part.name) for part in fields(self)}
        )

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], where: StrPath) -> "TopicModel":
        """The inverse of `files`. `where` is the location that an error message names."""
        version, parts = model_file.decode(files, where)
        model = cls(**parts)
        # Stored articles refer to this version, so keep it even if the way of computing a version has
        # changed.
        vars(model)["version"] = version
        return model

    def save(self, folder: StrPath) -> None:
        """Write the model's files into `folder`."""
        model_file.write_folder(folder, self.files())

    @classmethod
    def load(cls, folder: StrPath) -> "TopicModel":
        """Open a model's folder, or the model of a result folder."""
        return cls.from_files(model_file.read_folder(folder), folder)
