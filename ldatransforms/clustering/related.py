"""Each story's related stories: those near it that the rule did not merge it with."""

import numpy as np
import pyarrow as pa

from ldatransforms.clustering.records import RELATED
from ldatransforms.clustering.tables import Tables
from ldatransforms.text.tokens import offsets_of, places_of


def related_stories(tables: Tables) -> pa.Table:
    """`story_id` and `related`. A story lists those that its last search found, then those that found it."""
    stories = tables["stories"][: tables.used("stories").stop]
    ids = np.flatnonzero((stories["members"] > 0) & (stories["merged_into"] == 0))
    found = stories["related"][ids[ids > 0]]
    at, ranks = np.nonzero(found)
    askers, others = ids[ids > 0][at], tables.live(tables["articles"]["story"][found[at, ranks] - 1])
    askers, others, ranks = np.r_[askers, others], np.r_[others, askers], np.r_[ranks, ranks + RELATED]
    order = np.lexsort(
        (others, -stories["members"][others] * (ranks >= RELATED), np.minimum(ranks, RELATED), askers)
    )
    order = order[((askers != others) & (askers > 0) & (others > 0))[order]]
    order = order[np.sort(np.unique(askers[order] << 32 | others[order], return_index=True)[1])]
    owners, counts = np.unique(askers[order], return_counts=True)
    kept = others[order][places_of(offsets_of(counts)) < RELATED]
    lists = pa.ListArray.from_arrays(pa.array(offsets_of(np.minimum(counts, RELATED)), pa.int32()), kept)
    return pa.table({"story_id": owners, "related": lists})
