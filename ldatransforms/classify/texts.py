"""Articles as classifiers see them, and their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.errors import UserError
from ldatransforms.store.shards import Part, read_part
from ldatransforms.text.markup import plain_text
from ldatransforms.text.tokens import TOKEN_COLUMNS, Tokens

OPENING_CHARACTERS = 2000
MOST_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Texts:
    """Each article's tokens, and the opening characters of its title and text."""

    tokens: Tokens
    openings: pa.LargeStringArray

    def __len__(self) -> int:
        return len(self.tokens)

    @staticmethod
    def of(batch: pa.RecordBatch, tokens: Tokens) -> "Texts":
        """The texts of a batch of articles, given their `tokens`."""
        whole = pc.binary_join_element_wise(plain_text(batch["title"]), plain_text(batch["text"]), "\n")
        openings = pc.utf8_slice_codeunits(pc.utf8_ltrim_whitespace(whole), 0, OPENING_CHARACTERS)
        return Texts(tokens, openings.cast(pa.large_string()))

    def take(self, rows: np.ndarray) -> "Texts":
        """The texts in `rows`."""
        return Texts(self.tokens.take(rows), self.openings.take(rows))


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled texts without repeats, sorted by content hash. Text i has the class `names[classes[i]]`."""

    texts: Texts
    classes: np.ndarray
    names: list[str]
    hashes: np.ndarray

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, rows: np.ndarray) -> "Examples":
        """The examples in `rows`."""
        return Examples(self.texts.take(rows), self.classes[rows], self.names, self.hashes[rows])


def labelled_examples(parts: Sequence[Part]) -> Examples:
    """The tokenised articles that have a `label`. Raises UserError unless they are of two classes or more."""
    with_labels = [part for part in parts if "label" in part.column_names]
    if not with_labels:
        raise UserError(
            "The input has no `label` column. Name the classes' column with --field label=COLUMN."
        )
    texts, labels, hashes = zip(*map(_labelled, with_labels), strict=True)
    names, classes = np.unique(np.concatenate(labels), return_inverse=True)
    if len(names) < 2:
        found = f"Every labelled article is {names[0]!r}" if len(names) else "Every `label` is empty"
        raise UserError(f"{found}. Give articles of two classes or more.")
    if len(names) > MOST_CLASSES:
        raise UserError(
            f"`label` has {len(names):,} different values, and the limit is {MOST_CLASSES:,}. "
            "Name the classes' column with --field label=COLUMN."
        )
    joined = Texts(
        Tokens.concat([each.tokens for each in texts]), pa.concat_arrays([each.openings for each in texts])
    )
    examples = Examples(joined, classes, names.tolist(), np.concatenate(hashes))
    return examples.take(np.unique(np.stack([examples.hashes, classes]), axis=1, return_index=True)[1])


def _labelled(part: Part) -> tuple[Texts, np.ndarray, np.ndarray]:
    batch = read_part(part, ["title", "text", "content_hash", "label", *TOKEN_COLUMNS.names])
    if pa.types.is_nested(batch["label"].type):
        raise UserError("`label` holds lists or objects. Give each article one class, as a name or a number.")
    labels = pc.utf8_trim_whitespace(batch["label"].cast(pa.string())).fill_null("")
    known = pc.not_equal(labels, "")
    batch = batch.filter(known)
    texts = Texts.of(batch, Tokens.from_batch(batch))
    return texts, labels.filter(known).to_numpy(zero_copy_only=False), batch["content_hash"].to_numpy()
