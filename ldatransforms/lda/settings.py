"""How a topic model is fitted."""

import math
from dataclasses import dataclass
from numbers import Integral

from ldatransforms.errors import UserError

FITTERS = ("gibbs", "variational")
K_METHODS = ("auto", "harmonic-mean", "perplexity", "growth")
MAX_TOPICS = 5000


@dataclass(frozen=True)
class LdaSettings:
    """Settings of a fit.

    Attributes:
        topics: The number of topics, K; or one of `K_METHODS`, to search for it; or None, to set it
            from the size of the corpus.
        sweeps: Exactly this many passes over every article. None stops at convergence.
        fitter: One of `FITTERS`.
        paper_priors: Hold alpha at 50 / K and beta at 0.01 instead of optimising them.
        candidates: The values of K that "harmonic-mean" and "perplexity" try. If empty, a usual
            range is cut to the size of the corpus.
        folds: The number of cross-validation folds of "perplexity".
        growth_entropy: Sigma of "growth": a word whose topic is more uncertain than this, in nats,
            goes into the next new topic.
        growth_interval: c of "growth": the passes between new topics.
        growth_as_published: Keep "growth" to the paper's rule alone, which stops too early on clean data.
    """

    topics: int | str | None = None
    sweeps: int | None = None
    fitter: str = "gibbs"
    paper_priors: bool = False
    seed: int = 0
    candidates: tuple[int, ...] = ()
    folds: int = 5
    growth_entropy: float = 0.3
    growth_interval: int = 5
    growth_as_published: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "candidates", tuple(self.candidates))
        if isinstance(self.topics, Integral):  # NumPy's integers too
            object.__setattr__(self, "topics", int(self.topics))
        if self.topics not in (None, *K_METHODS) and not _is_topic_count(self.topics):
            raise UserError(
                f"--topics must be a number from 1 to {MAX_TOPICS} or one of {', '.join(K_METHODS)}, "
                f"not {self.topics!r}."
            )
        if self.sweeps is not None and self.sweeps < 1:
            raise UserError(f"--sweeps must be 1 or more, not {self.sweeps}.")
        if self.fitter not in FITTERS:
            raise UserError(f"--fitter must be {' or '.join(FITTERS)}, not {self.fitter!r}.")
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**63):
            raise UserError(f"--seed must be from 0 to 2**63 - 1, not {self.seed}.")
        if not all(map(_is_topic_count, self.candidates)):
            raise UserError(f"--candidates must be numbers from 1 to {MAX_TOPICS}, not {self.candidates}.")
        if self.candidates and self.topics not in ("harmonic-mean", "perplexity"):
            raise UserError("--candidates needs --topics harmonic-mean or --topics perplexity.")
        if self.folds < 2:
            raise UserError(f"--folds must be 2 or more, not {self.folds}.")
        if not self.growth_entropy >= 0:
            raise UserError(f"--growth-entropy must be 0 or more, not {self.growth_entropy}.")
        if self.growth_interval < 1:
            raise UserError(f"--growth-interval must be 1 or more, not {self.growth_interval}.")


def _is_topic_count(value: object) -> bool:
    return isinstance(value, Integral) and 1 <= int(value) <= MAX_TOPICS


def default_topics(articles: int) -> int:
    """K for a corpus of this size: its square root, up to 64. Tan and Wang find 60 for 3,800 reports.

    A handful of articles get up to 4, since with fewer the unrelated ones would have to share a topic.
    """
    return min(max(math.isqrt(max(articles - 1, 0)) + 1, min(articles, 4)), 64)


def sample_limits(settings: LdaSettings) -> tuple[int, int] | None:
    """The most articles and tokens to fit on. None means all, which is the case when `sweeps` is set."""
    if settings.sweeps is not None:
        return None
    # Many topics need more text to be told apart.
    scale = max(1.0, settings.topics / 100) if isinstance(settings.topics, int) else 1.0
    return int(40_000 * scale), int(1_500_000 * scale)
