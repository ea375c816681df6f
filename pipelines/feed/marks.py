"""Noticing when a step or a revision brings other news into a story that an editor hid or renamed."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ldatransforms.clustering.change import Change
from ldatransforms.clustering.lists import articles_of
from ldatransforms.clustering.state import ClusterState
from ldatransforms.results import open_results
from ldatransforms.results.edits.log import Obeyed
from ldatransforms.results.edits.marks import parting_after
from ldatransforms.results.edits.partition import commonest
from ldatransforms.store.commits import Writer


def noted_partings(writer: Writer, state: ClusterState, change: Change, settled: int) -> dict[str, Any]:
    """The notes to commit with `change`, which `state` has made and the folder lacks."""
    obeyed = Obeyed.noted(writer.manifest)
    if not obeyed.marks:
        return {}
    targets = change.merges.filter(pc.field("level") == "story")["merged_into"]
    joined = {*targets.to_pylist(), *pc.unique(change.moves["story_id"]).to_pylist()}
    results, partings = None, []
    for time, (rows, _) in obeyed.marks.items():
        if (story := commonest(state.labels(np.array(rows))[0])) in joined:
            results = results or open_results(writer.folder)
            members = np.sort(articles_of(state.tables, np.array([story]))[0])
            members = members[members < len(results)]
            was = results.take(members, ["story_id"])["story_id"].fill_null(0).to_numpy()
            own = commonest(was[np.isin(members, rows)])
            partings.append(parting_after(time, members, was, own, settled))
    return replace(obeyed, partings=[*obeyed.partings, *filter(None, partings)]).to_notes()
