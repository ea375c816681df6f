"""Going on from a folder whose clusterer's state an earlier release saved.

That state lacks what a revision needs, so it is made again from the stored articles, which keep their ids.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms import progress
from ldatransforms.articles.schema import article_schema
from ldatransforms.clustering.features import CLUSTER_INPUTS
from ldatransforms.clustering.placing import place
from ldatransforms.clustering.state import ClusterState
from ldatransforms.clustering.step import append
from ldatransforms.job.executor import run_stages
from ldatransforms.job.plan import PER_ARTICLE, Job
from ldatransforms.job.settings import Settings
from ldatransforms.results.folder import ResultTables
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.store.merges import ID_COLUMNS
from ldatransforms.store.shards import read_part
from ldatransforms.store.staging import Staging

_ROWS_AT_ONCE = 1_000


def rebuild_state(staging: Staging, results: ResultTables, settings: Settings, state: ClusterState) -> None:
    """Fill a new `state` with the stored articles, and stage their files with this release's columns."""
    progress.notice(
        f"Upgrading {results.folder}. Its {len(results):,} articles are read again, only this once."
    )
    job = Job(settings, results.model)
    names = [name for name, entry in results.snapshot.manifest.under(ARTICLES).items() if entry.rows]
    for name, stored in zip(names, results.snapshot.parts(ARTICLES), strict=True):
        _, parts = run_stages(
            job, stored.select(article_schema().names).to_batches(_ROWS_AT_ONCE), PER_ARTICLE
        )
        links = pa.concat_tables(pa.table(append(state, read_part(part, CLUSTER_INPUTS))) for part in parts)
        # Reprints stay as they were stored. A later version of an article counts as a reprint of it too.
        of_versions = pc.if_else(links["version_of"].is_valid(), links["duplicate_of"], None)
        columns = dict(zip(stored.column_names, stored.columns, strict=True))
        columns |= {
            "duplicate_of": pc.coalesce(stored["duplicate_of"], of_versions),
            "version_of": links["version_of"],
        }
        staging.write_table(name, pa.table(columns).select(results.schema.names))
        state.tables.release()
    ids = results.articles(list(ID_COLUMNS.values()))
    place(state, np.arange(len(ids)), *(column.fill_null(0).to_numpy() for column in ids.columns))
    ended = (results.merges.filter(pc.field("level") == level)["id"] for level in ID_COLUMNS)
    state.reserve_ids(*(pc.max(column).as_py() or 0 for column in ended))
