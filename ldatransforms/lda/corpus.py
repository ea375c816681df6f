"""Articles as word ids, ready to be fitted at any number of topics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs.fit import fit_gibbs
from ldatransforms.lda.gibbs.sampler import GibbsSampler
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.lda.variational.fit import fit_variational
from ldatransforms.text.bags import Bags, count_bags
from ldatransforms.text.tokens import take_rows


@dataclass(frozen=True, eq=False)
class Corpus:
    """A CSR array of word ids below `words`."""

    offsets: np.ndarray
    word_ids: np.ndarray
    words: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def bags(self) -> Bags:
        """Each article's distinct words with their counts."""
        return count_bags(self.offsets, self.word_ids)

    def take(self, rows: np.ndarray) -> "Corpus":
        """The articles in `rows`."""
        offsets, tokens = take_rows(self.offsets, rows)
        return Corpus(offsets, self.word_ids[tokens], self.words)

    def keep(self, token_mask: np.ndarray) -> "Corpus":
        """The same articles with only the tokens where `token_mask` is true."""
        kept = np.flatnonzero(token_mask)
        return Corpus(np.searchsorted(kept, self.offsets), self.word_ids[kept], self.words)

    def fit(self, topics: int, settings: LdaSettings, threads: int | None = None) -> TopicCounts:
        """Fit `topics` topics, whatever `settings.topics` says."""
        if not len(self.word_ids):
            nothing = np.zeros((self.words, topics), np.float32)
            return TopicCounts(nothing, np.full(topics, 1 / topics), 0.01, 0, 0.0)
        sweeps, seed, paper_priors = settings.sweeps, settings.seed, settings.paper_priors
        if settings.fitter == "variational":
            return fit_variational(
                self.bags,
                self.words,
                topics,
                sweeps=sweeps,
                seed=seed,
                threads=threads,
                paper_priors=paper_priors,
            )
        return fit_gibbs(
            *(self.offsets, self.word_ids, self.words, topics),
            sweeps=sweeps,
            seed=seed,
            threads=threads,
            paper_priors=paper_priors,
        )

    def sampler(self, topics: int, seed: int, paper_priors: bool, threads: int | None = None) -> GibbsSampler:
        """A Gibbs sampler over these articles, at its random start."""
        return GibbsSampler(
            self.offsets,
            self.word_ids,
            self.words,
            topics,
            seed=seed,
            threads=threads,
            paper_priors=paper_priors,
        )
