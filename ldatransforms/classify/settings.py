"""How a classifier is trained."""

from dataclasses import dataclass

from ldatransforms.errors import UserError

METHODS = ("combined", "tfidf", "lsi", "lda", "expansion", "expansion-knn")
TOPIC_METHODS = ("lda", "expansion", "expansion-knn")
SELECTORS = ("mi", "pmi", "chi2", "df")


@dataclass(frozen=True)
class ClassifierSettings:
    """Settings of training.

    Attributes:
        method: One of `METHODS`. Those in `TOPIC_METHODS` fit a topic model.
        select: One of `SELECTORS`, to use only the `features` words that it ranks first.
        dimensions: The singular vectors that "lsi" keeps.
        lending_share: Lambda: texts lend each other words where both give a topic this share.
        noise_entropy: Tau: a topic lends no words if the entropy of its classes is over this share of the
            greatest possible.
        neighbours: The k of "expansion-knn".
    """

    method: str = "combined"
    select: str | None = None
    features: int = 5000
    dimensions: int = 200
    lending_share: float = 0.3
    noise_entropy: float = 0.6
    neighbours: int = 15

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UserError(f"--method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        if self.select not in (None, *SELECTORS):
            raise UserError(f"--select must be one of {', '.join(SELECTORS)}, not {self.select!r}.")
        for name in ("features", "dimensions", "neighbours"):
            if getattr(self, name) < 1:
                raise UserError(f"--{name} must be 1 or more, not {getattr(self, name)}.")
        for name in ("lending_share", "noise_entropy"):
            if not 0 < getattr(self, name) <= 1:
                option = name.replace("_", "-")
                raise UserError(f"--{option} must be over 0 and at most 1, not {getattr(self, name)}.")
