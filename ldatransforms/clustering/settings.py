"""How articles are clustered."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ldatransforms.errors import UserError

METHODS = ("hybrid", "lda-js", "vsm")
DEFAULT_THRESHOLDS = {"hybrid": 0.1, "lda-js": 0.12, "vsm": 0.2}


@dataclass(frozen=True)
class ClusterSettings:
    """Settings of the clusterer.

    Attributes:
        method: One of `METHODS`. "lda-js" and "vsm" have one level, and put it in both id columns.
        threshold: Between 0 and 1, or None for the method's default. "hybrid" and "vsm" join an article to
            a cluster whose score is over it, so a higher one gives finer clusters. "lda-js" joins where
            the JS divergence in bits is under it, so a higher one gives coarser clusters.
        weights: For experiments: a file of weights for "hybrid", in place of the package's own.
    """

    method: str = "hybrid"
    threshold: float | None = None
    weights: str | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UserError(f"--method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 < self.threshold < 1):
            raise UserError(f"--threshold must be between 0 and 1, not {self.threshold!r}.")
        if not isinstance(self.weights, str | None):
            raise UserError("weights must be the path of a file that `python -m benchmarks.fitting` wrote.")

    @property
    def effective_threshold(self) -> float:
        """The threshold, or the method's default."""
        return DEFAULT_THRESHOLDS[self.method] if self.threshold is None else self.threshold

    @property
    def bar(self) -> float:
        """The threshold of "hybrid" on the scale of its rules, which give log-odds. The default is 0."""
        threshold, usual = self.effective_threshold, DEFAULT_THRESHOLDS[self.method]
        return 2 * math.log(threshold / (1 - threshold) * (1 - usual) / usual)

    @property
    def paper_presets(self) -> bool:
        """Whether the method asks for the paper's priors and its filter of nouns and verbs."""
        return self.method == "lda-js"

    def to_dict(self) -> dict[str, Any]:
        """The threshold is spelt out, so that a feed keeps it when a later release has another default."""
        return {"method": self.method, "threshold": self.effective_threshold}

    @staticmethod
    def from_dict(values: dict[str, Any]) -> "ClusterSettings":
        """The settings that `to_dict` stored."""
        return ClusterSettings(values.get("method", "hybrid"), values.get("threshold"))
