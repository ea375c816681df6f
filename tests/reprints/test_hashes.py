import random
import re
import unicodedata

import pyarrow as pa

from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.reprints.fingerprints import fingerprint_columns, stored_fingerprints
from ldatransforms.reprints.pages import OPENINGS
from ldatransforms.text.tokens import Tokens


def hashed(titles, texts):
    times = pa.nulls(len(titles), pa.timestamp("us"))
    batch = pa.record_batch({"headline": titles, "title": titles, "text": texts, "published": times})
    return stored_fingerprints(
        pa.record_batch(fingerprint_columns(batch, Tokens.from_lists([[]] * len(titles))))
    )


def test_a_headline_is_hashed_by_its_normalised_letters():
    rng = random.Random(0)
    alphabet = "aZ7港 ,·–—‘’“”…、。《》「」『』【】！（），：；？\u3000Ａ７É²™｜"
    titles = ["".join(rng.choices(alphabet, k=6)) for _ in range(500)]
    letters = [re.sub(r"\W", "", unicodedata.normalize("NFKC", title)).lower() for title in titles]
    prints, _ = hashed(titles, [""] * len(titles))
    assert (prints["headline"] == hash_strings(pa.array(letters))).all()


def test_openings_hash_the_beginnings_of_title_and_text():
    rng = random.Random(0)
    titles, texts = (
        ["".join(rng.choices("ab港", k=rng.randrange(most))) for _ in range(60)] for most in (12, 1000)
    )
    _, pages = hashed(titles, texts)
    for title, text, page in zip(titles, texts, pages, strict=True):
        values = [0]
        for byte in (title + text).encode():
            values.append((values[-1] + byte) * 0x9E3779B97F4A7C15 % 2**64)
        assert page["openings"].tolist() == [
            values[size] >> 56 if size < len(values) else 0 for size in OPENINGS
        ]
