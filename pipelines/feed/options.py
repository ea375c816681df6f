"""How a feed is followed, beyond the settings that it shares with a batch run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ldatransforms.clustering.settings import ClusterSettings


@dataclass(frozen=True)
class FeedOptions:
    """The options of `newstopics follow`.

    Attributes:
        model: A model to apply as it is, unless `refresh` lets it keep up.
        classifier: A classifier's file, which adds `predicted` and `predicted_score`.
        method, threshold, timezone: None takes the folder's own, or for a new folder the default.
        until_idle: Stop once the source has no more.
        skip_lost: Go on although the broker has dropped messages that were never read.
        keep_rejecting: Go on although nearly every record is rejected.
        client: Settings for the broker's client.
        status_file: Where to keep the latest figures, as JSON or, for a name ending .prom, for Prometheus.
        overwrite: Let the status file replace a file that is not one of ours.
        other_inputs: Further files that it must never replace, such as dictionaries.
    """

    model: str | None = None
    refresh: bool = False
    classifier: str | None = None
    method: str | None = None
    threshold: float | None = None
    timezone: str | None = None
    until_idle: bool = False
    skip_lost: bool = False
    keep_rejecting: bool = False
    client: Mapping[str, str] = field(default_factory=dict, repr=False)
    status_file: str | None = None
    overwrite: bool = False
    other_inputs: Sequence[str] = ()

    def clusters(self, stored: ClusterSettings) -> ClusterSettings:
        """`stored`, with what these options choose."""
        method = self.method or stored.method
        inherited = stored.threshold if method == stored.method else None
        return replace(
            stored, method=method, threshold=inherited if self.threshold is None else self.threshold
        )
