"""Real articles as word ids, for the benchmarks of topic models."""

from pathlib import Path

import pyarrow as pa
from scipy.sparse import csr_matrix

from benchmarks.rows import read_corpus
from ldatransforms.lda.corpus import Corpus
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokenizer import tokenize
from ldatransforms.text.vocabulary import build_vocabulary


def real_corpus(data: Path, name: str, step: int = 1) -> Corpus:
    """Every `step`th article of a data set, with the default tokeniser and vocabulary."""
    records = read_corpus(data, name)[::step]
    titles, texts = (pa.array([record[field] or "" for record in records]) for field in ("title", "text"))
    tokens = tokenize(titles, texts, TokenizerSettings())
    vocabulary = build_vocabulary(tokens)
    return Corpus(*vocabulary.encode(tokens), len(vocabulary))


def as_matrix(corpus: Corpus) -> csr_matrix:
    """The counts in float64: in float32, scikit-learn's LDA is no faster and its bound is less exact."""
    offsets, word_ids, counts = corpus.bags
    return csr_matrix((counts.astype(float), word_ids, offsets), shape=(len(corpus), corpus.words))


def as_pairs(corpus: Corpus) -> list[list[tuple[int, float]]]:
    """gensim's bags of words."""
    return [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in as_matrix(corpus)]
