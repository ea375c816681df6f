import random
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from ldatransforms.text.tokens import Tokens, offsets_of


def draw_articles(seed, count=40):
    """Articles as lists of sentences, some empty."""
    draw = random.Random(seed)
    words = [f"词{number}" for number in range(seed, seed + 30)]
    return [
        [draw.choices(words, k=draw.randrange(5)) for _ in range(draw.randint(2, 5))] for _ in range(count)
    ]


def pack(articles):
    flat = Tokens.from_lists([sentence for article in articles for sentence in article])
    return Tokens.from_sentences(
        offsets_of([len(article) for article in articles]), flat.offsets, flat.ids, flat.words
    )


def unpack(tokens):
    assert (tokens.offsets.dtype, tokens.ids.dtype, tokens.sentence_ends.dtype) == (
        np.int64,
        np.int32,
        np.int32,
    )
    assert tokens.ids.flags.writeable and len(tokens.words.unique()) == len(tokens.words)
    rows = zip(tokens.to_lists(), tokens.to_columns()["sentence_ends"].to_pylist(), strict=True)
    return [[words[start:stop] for start, stop in pairwise([0, *ends])] for words, ends in rows]


@pytest.mark.parametrize("rows", [[], [3], [39, 0, 0, 7], list(range(40))])
def test_take(rows):
    articles = draw_articles(0)
    assert unpack(pack(articles).take(rows)) == [articles[row] for row in rows]


def test_take_by_mask():
    articles = draw_articles(0)
    assert unpack(pack(articles).take(np.arange(40) % 3 == 0)) == articles[::3]


def test_keep_and_compact():
    articles = draw_articles(1)
    tokens = pack(articles)
    wanted = set(tokens.words.to_pylist()[::2])
    kept = tokens.keep(tokens.ids % 2 == 0)
    expected = [
        [[word for word in sentence if word in wanted] for sentence in article] for article in articles
    ]
    assert unpack(kept) == unpack(kept.compact()) == expected
    assert set(kept.compact().words.to_pylist()) == wanted
    assert unpack(tokens) == articles


def test_concat():
    parts = [draw_articles(0), [], draw_articles(20, 3)]
    assert unpack(Tokens.concat([pack(part) for part in parts])) == parts[0] + parts[2]
    assert len(Tokens.concat([])) == 0


def test_columns_survive_files_slices_and_shuffles(tmp_path):
    articles, tables = [], []
    for seed in (0, 20):
        articles += draw_articles(seed)
        batch = pa.record_batch(pack(articles[-40:]).to_columns())
        with pa.ipc.new_file(tmp_path / str(seed), batch.schema) as writer:
            writer.write_batch(batch)
        tables.append(pa.ipc.open_file(pa.memory_map(str(tmp_path / str(seed)))).read_all())
    table = pa.concat_tables(tables)
    assert unpack(Tokens.from_batch(table)) == articles
    assert unpack(Tokens.from_batch(table[35:43])) == articles[35:43]
    assert unpack(Tokens.from_batch(table[:0])) == []
    assert unpack(Tokens.from_batch(table.take([70, 2]))) == [articles[70], articles[2]]
