"""The job as a script over other libraries: `python -m benchmarks.peer_stack FILE.jsonl.gz OUT.parquet`.

rjieba segments in two processes, tomotopy samples 60 topics for 200 sweeps on two threads, and NumPy makes
the single pass by JS divergence.
"""

import gzip
import json
import re
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import rjieba
import tomotopy

TOPICS, SWEEPS, THRESHOLD = 60, 200, 0.12
_HAS_LETTER = re.compile("[a-z\u4e00-\u9fff]", re.IGNORECASE).search


def words_of(text: str) -> list[str]:
    return [word.lower() for word in rjieba.cut(text) if len(word) >= 2 and _HAS_LETTER(word)]


def bits(rows: np.ndarray) -> np.ndarray:
    return -np.sum(rows * np.log2(rows), axis=-1)


def cluster(mixtures: np.ndarray) -> np.ndarray:
    means, mean_bits, members = np.empty_like(mixtures), np.empty(len(mixtures), np.float32), []
    found = np.empty(len(mixtures), np.int64)
    for row, mixture in enumerate(mixtures):
        live = slice(len(members))
        divergences = bits(0.5 * (means[live] + mixture)) - 0.5 * (mean_bits[live] + bits(mixture))
        if divergences.min(initial=1) < THRESHOLD:
            found[row] = at = divergences.argmin()
            members[at] += 1
            means[at] += (mixture - means[at]) / members[at]
        else:
            found[row] = at = len(members)
            members.append(1)
            means[at] = mixture
        mean_bits[at] = bits(means[at])
    return found


def main(source: str, out: str) -> None:
    with gzip.open(source, "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    with ProcessPoolExecutor(2) as pool:
        texts = (f"{record['title']}\n{record['text']}" for record in records)
        articles = list(pool.map(words_of, texts, chunksize=256))
    model = tomotopy.LDAModel(k=TOPICS, alpha=50 / TOPICS, eta=0.01, min_df=3, rm_top=100, seed=1)
    model.optim_interval = 0
    for words in articles:
        model.add_doc(words or ["?"])
    model.train(SWEEPS, workers=2)
    mixtures = np.stack([article.get_topic_dist() for article in model.docs])
    table = pa.Table.from_pylist(records).append_column("cluster", pa.array(cluster(mixtures)))
    pq.write_table(table.append_column("mixture", pa.array(list(mixtures))), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
