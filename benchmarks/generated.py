"""A generated feed whose stories are known: `python -m benchmarks.generated ARTICLES OUT.jsonl`.

Its words come from jieba's dictionary. An article mixes common words, its theme's words, and its story's and
its angle's own. Themes change their words as the months pass, related stories share a part of theirs, and
some stories return after a long silence. The first n articles are the same whatever the total.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.kernels.hashing import utf8_buffers
from ldatransforms.text.jieba_data import read_dictionary

START = np.datetime64("2020-01-01T00:00:00")
STORIES_A_DAY = 40
THEMES = 40
THEME_WORDS, STORY_WORDS, ANGLE_WORDS, SHARED_WORDS, COMMON_WORDS = 600, 16, 10, 4, 3000
TITLE_WORDS, SENTENCE_WORDS = 6, 12
# The shares of common, theme, story and angle words.
IN_TITLES, IN_BODIES = (0.15, 0.2, 0.4, 0.25), (0.45, 0.33, 0.14, 0.08)


class _Words:
    def __init__(self) -> None:
        entries = read_dictionary().sort_by([("frequency", "descending"), ("word", "ascending")])
        usable = pc.match_substring_regex(entries["word"], r"^\p{Han}{2,4}$")
        self.strings = pc.unique(entries["word"].filter(usable))
        pool = np.random.default_rng(0).permutation(np.arange(COMMON_WORDS, len(self.strings)))
        self.themes = pool[: THEMES * 2000].reshape(THEMES, -1)
        self.names = pool[THEMES * 2000 :]


def _zipf(rng: np.random.Generator, size: int, shape: tuple[int, ...]) -> np.ndarray:
    return ((size + 1.0) ** rng.random(shape)).astype(np.int64) - 1


def _stories_of_day(words: _Words, day: int, body_words: int, seed: int) -> pa.Table:
    """Every article, of whatever date, of the stories that break on `day`."""
    rng = np.random.default_rng([seed, day])
    sizes = np.minimum(np.ceil(rng.lognormal(2.4, 1.3, STORIES_A_DAY)), 600).astype(np.int64)
    themes = rng.integers(THEMES, size=STORIES_A_DAY)
    story_words = rng.choice(words.names, (STORIES_A_DAY, STORY_WORDS))
    # As two matches share a league, stories of one theme share some prominent words.
    shared = _zipf(rng, 200, (STORIES_A_DAY, SHARED_WORDS)) + 200 * themes[:, None]
    story_words[:, 1 : 2 * SHARED_WORDS : 2] = words.names[shared]
    angle_words = rng.choice(words.names, (STORIES_A_DAY, 5, ANGLE_WORDS))
    angle_days = np.cumsum(rng.exponential(2.0, (STORIES_A_DAY, 5)), axis=1) * [0.3, 1, 1, 1, 1]
    angle_days[:, 1:] += (rng.random((STORIES_A_DAY, 1)) < 0.1) * rng.uniform(90, 150, (STORIES_A_DAY, 1))

    story = np.repeat(np.arange(STORIES_A_DAY), sizes)
    angle = rng.integers(np.minimum(sizes // 8 + 1, 5)[story])
    days = day + angle_days[story, angle] + rng.exponential(0.7, len(story))

    def draw(length: int, shares: tuple[float, ...]) -> np.ndarray:
        shape = (len(story), length)
        drifted = (_zipf(rng, THEME_WORDS, shape) + day // 10) % words.themes.shape[1]
        choices = [
            _zipf(rng, COMMON_WORDS, shape),
            words.themes[themes[story, None], drifted],
            story_words[story[:, None], _zipf(rng, STORY_WORDS, shape)],
            angle_words[story[:, None], angle[:, None], _zipf(rng, ANGLE_WORDS, shape)],
        ]
        return np.choose(rng.choice(4, shape, p=shares), choices)

    def joined(items: pa.Array, each: int, separator: str) -> pa.Array:
        return pc.binary_join(pa.ListArray.from_arrays(np.arange(0, len(items) + 1, each), items), separator)

    sentences = max(1, body_words // SENTENCE_WORDS)
    body = words.strings.take(draw(sentences * SENTENCE_WORDS, IN_BODIES).ravel())
    labels = pa.array(day * STORIES_A_DAY + story).cast(pa.string())
    return pa.table(
        {
            "id": [f"{day}-{number}" for number in range(len(story))],
            "title": joined(words.strings.take(draw(TITLE_WORDS, IN_TITLES).ravel()), TITLE_WORDS, ""),
            "text": joined(joined(body, SENTENCE_WORDS, ""), sentences, "。"),
            "published": pa.array(START + (days * 86400).astype("timedelta64[s]")).cast(pa.string()),
            "label": labels,
            "angle": pc.binary_join_element_wise(labels, pa.array(angle).cast(pa.string()), "."),
        }
    )


def generate(articles: int, body_words: int = 120, seed: int = 0) -> Iterator[pa.Table]:
    """`articles` rows in time order, a day (about 1,000) at a time. `label` and `angle` are the answers."""
    words = _Words()
    waiting: list[pa.Table] = []
    day = 0
    while articles > 0:
        table = pa.concat_tables([*waiting, _stories_of_day(words, day, body_words, seed)])
        day += 1
        due = pc.less(table["published"], str((START + np.timedelta64(day, "D")).astype("datetime64[D]")))
        waiting = [table.filter(pc.invert(due)).combine_chunks()]
        today = table.filter(due).sort_by("published").slice(0, articles)
        articles -= len(today)
        yield today


def json_lines(table: pa.Table) -> bytes:
    """The rows of `generate` as JSON Lines. None of their characters needs escaping."""
    pieces = [piece for name in table.column_names for piece in (f'","{name}":"', table[name])]
    pieces[0] = "{" + pieces[0][2:]
    data, offsets = utf8_buffers(pc.binary_join_element_wise(*pieces, '"}\n', "").combine_chunks())
    return data[offsets[0] : offsets[-1]].tobytes()


def write_generated(path: Path, articles: int, body_words: int = 120, seed: int = 0) -> None:
    with open(path, "wb") as file:
        for table in generate(articles, body_words, seed):
            file.write(json_lines(table))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generated", description=__doc__)
    parser.add_argument("articles", type=int)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    write_generated(args.out, args.articles)
