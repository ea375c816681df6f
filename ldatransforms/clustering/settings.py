"""How articles are clustered."""

from dataclasses import asdict, dataclass, fields
from numbers import Real
from typing import Any

from ldatransforms.errors import UserError

METHODS = ("hybrid", "lda-js", "vsm")
DEFAULT_THRESHOLDS = {"hybrid": 0.1, "lda-js": 0.12, "vsm": 0.2}


@dataclass(frozen=True)
class Weights:
    """The constants of "hybrid". score.py shows what each does, and docs/clustering.md what each is worth."""

    # What one use of a word adds in the title, and at the start of the body, over 1 elsewhere.
    story_title: float = 4.0
    story_lead: float = 1.0
    subtopic_title: float = 6.0
    subtopic_lead: float = 3.0
    # Beside a noun's weight of 1, for finding the story.
    names: float = 1.5
    other_words: float = 0.7
    # Document frequencies start from this many articles' worth of the dictionary's,
    background_articles: float = 1000.0
    # and a story's nth article adds n ** -story_damping to them.
    story_damping: float = 0.85

    # `story_score`. An article is novel if no story has a cosine of `familiar` with it.
    crowding: float = 0.75
    divergence: float = 0.75
    time_floor: float = 0.6
    half_days: float = 9.0
    undated: float = 0.9
    familiar: float = 0.3
    novelty: float = 1.4
    conflict: float = 2.5
    size_power: float = 0.09
    coherence_power: float = 0.7
    merging: bool = True

    # `subtopic_score`. A lone article joins a sibling once its story has had `patience` more.
    subtopic_time_floor: float = 0.35
    subtopic_half_days: float = 2.0
    subtopic_share: float = 0.5
    patience: int = 8

    # A batch run's last pass. Articles with less than this cosine to their own story look for a better one.
    reassign_below: float = 0.5
    # Sub-topics that are less alike than this, beside their own articles, are of different stories.
    split_below: float = 0.45
    resolution: float = 1.6
    title_share: float = 0.15


@dataclass(frozen=True)
class ClusterSettings:
    """Settings of the single pass.

    Attributes:
        method: One of `METHODS`. "lda-js" and "vsm" have one level, and put it in both id columns.
        threshold: Between 0 and 1, or None for the method's default. "hybrid" and "vsm" join an article to
            a cluster whose score is over it, so a higher one gives finer clusters. "lda-js" joins where
            the JS divergence in bits is under it, so a higher one gives coarser clusters.
        weights: For experiments with the score. The defaults are meant for every corpus.
    """

    method: str = "hybrid"
    threshold: float | None = None
    weights: Weights = Weights()

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UserError(f"--method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 < self.threshold < 1):
            raise UserError(f"--threshold must be between 0 and 1, not {self.threshold!r}.")

    @property
    def effective_threshold(self) -> float:
        return DEFAULT_THRESHOLDS[self.method] if self.threshold is None else self.threshold

    @property
    def fineness(self) -> float:
        """The threshold over its default. Sub-topics follow the same dial as stories through this."""
        return self.effective_threshold / DEFAULT_THRESHOLDS[self.method]

    @property
    def paper_presets(self) -> bool:
        """Whether the method asks for the paper's priors and its filter of nouns and verbs."""
        return self.method == "lda-js"

    def to_dict(self) -> dict[str, Any]:
        """The threshold is spelt out, so that a feed keeps it when a later release has another default."""
        usual = asdict(Weights())
        changed = {name: value for name, value in asdict(self.weights).items() if value != usual[name]}
        values = {"method": self.method, "threshold": self.effective_threshold}
        return values | ({"weights": changed} if changed else {})

    @staticmethod
    def from_dict(values: dict[str, Any]) -> "ClusterSettings":
        names = {field.name for field in fields(Weights)}
        changed = {name: value for name, value in values.get("weights", {}).items() if name in names}
        return ClusterSettings(values.get("method", "hybrid"), values.get("threshold"), Weights(**changed))
