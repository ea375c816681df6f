import pyarrow as pa

from ldatransforms.store.merges import flatten_merges, resolve_merges
from ldatransforms.store.tables import MERGES_SCHEMA


def test_chains_lead_to_the_live_id_at_their_own_level():
    rows = [("story", 3, 2), ("story", 2, 1), ("subtopic", 1, 9)]
    merges = flatten_merges(pa.table(list(zip(*rows, strict=True)), schema=MERGES_SCHEMA))
    articles = pa.table({"story_id": [1, 2, 3, None], "subtopic_id": [1, 2, 3, None]})
    assert resolve_merges(articles, merges).to_pydict() == {
        "story_id": [1, 1, 1, None],
        "subtopic_id": [9, 2, 3, None],
    }
