"""The settings of a whole job."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from ldatransforms.articles.settings import ReadSettings
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.errors import UserError
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.text.settings import TokenizerSettings

_GROUPS = {
    "reading": ReadSettings,
    "words": TokenizerSettings,
    "lda": LdaSettings,
    "clusters": ClusterSettings,
}


@dataclass(frozen=True)
class Settings:
    """One group of settings for each stage. `threads` is None for every core, and never changes a result."""

    reading: ReadSettings = field(default_factory=ReadSettings)
    words: TokenizerSettings = field(default_factory=TokenizerSettings)
    lda: LdaSettings = field(default_factory=LdaSettings)
    clusters: ClusterSettings = field(default_factory=ClusterSettings)
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise UserError(f"--threads must be 1 or more, not {self.threads}.")

    @staticmethod
    def of(threads: int | None = None, **options: Any) -> "Settings":
        """Settings from any groups' fields by name, such as `Settings.of(topics=60, method="vsm")`."""
        groups = {}
        for group, kind in _GROUPS.items():
            names = {entry.name for entry in fields(kind)}
            groups[group] = kind(**{name: options.pop(name) for name in names & options.keys()})
        if options:
            known = sorted(entry.name for kind in _GROUPS.values() for entry in fields(kind))
            raise UserError(f"There is no setting {min(options)!r}. The settings are {', '.join(known)}.")
        return Settings(**groups, threads=threads)

    def for_fitting(self) -> "Settings":
        """With the word filter and priors that a published clustering method prescribes for its model."""
        if not self.clusters.paper_presets:
            return self
        words, lda = replace(self.words, nouns_and_verbs=True), replace(self.lda, paper_priors=True)
        return replace(self, words=words, lda=lda)

    def for_job(self, tokenizer: TokenizerSettings | None) -> "Settings":
        """With the `tokenizer` of the model that will be applied, or for None, ready to fit a new one.

        Raises UserError for settings that a fitted model would ignore.
        """
        if tokenizer is None:
            return self.for_fitting()
        if self.lda != LdaSettings(seed=self.lda.seed):
            raise UserError(
                "--model applies a fitted model as it is. Drop either it or the options of the fit."
            )
        if self.words not in (TokenizerSettings(), tokenizer):
            raise UserError("--model brings its own dictionaries and word filters. Drop either it or yours.")
        return replace(self, words=tokenizer)

    def to_dict(self) -> dict[str, Any]:
        """For a result's summary. Word lists are only counted, since the model holds them."""
        words = {
            name: len(value) if isinstance(value, tuple) else value
            for name, value in vars(self.words).items()
        }
        groups = {"reading": asdict(self.reading), "words": words, "lda": asdict(self.lda)}
        return dict(json.loads(json.dumps(groups | {"clusters": self.clusters.to_dict()}, default=str)))
