"""How well each way of choosing K does, on planted topics and on real articles.

python -m benchmarks.choosing_k DATA [--parts PART...] [--paper FILE]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.planted import dirichlet_topics, five_word_topics, newslike_topics, read_table
from benchmarks.topic_data import real_corpus
from ldatransforms.lda.choosing.candidates import by_harmonic_mean, by_perplexity
from ldatransforms.lda.choosing.growth import by_growth
from ldatransforms.lda.choosing.spectrum import by_spectrum
from ldatransforms.lda.corpus import Corpus
from ldatransforms.lda.settings import LdaSettings

Draw = Callable[[int, int], Corpus]
PLANTED, SEEDS = (5, 20, 50), range(5)
CANDIDATES = (3, 5, 10, 20, 30, 40, 50, 60, 80)


def _auto_with_cost(corpus: Corpus) -> tuple[int, float]:
    """The K chosen, and the CPU time of choosing and then fitting, over that of the fit alone."""
    start = time.process_time()
    topics = by_spectrum(corpus, LdaSettings()).topics
    chosen = time.process_time()
    corpus.fit(topics, LdaSettings(), threads=1)
    end = time.process_time()
    return topics, (end - start) / (end - chosen)


def auto(data: Path, draws: dict[str, Draw]) -> None:
    _auto_with_cost(five_word_topics(5, 0))  # loads the kernels
    for name, draw in draws.items():
        for planted in PLANTED:
            found, costs = zip(*(_auto_with_cost(draw(planted, seed)) for seed in SEEDS), strict=True)
            print(f"auto, {name}, planted {planted}: {found}, at most {max(costs):.2f} fits")
    for name in ("subtopics_zte", "classes_thucnews", "classes_reuters", "headlines_thucnews"):
        print("auto, {}: {}, {:.2f} fits".format(name, *_auto_with_cost(real_corpus(data, name))))


def candidates(data: Path, draws: dict[str, Draw]) -> None:
    for method, search in (("harmonic-mean", by_harmonic_mean), ("perplexity", by_perplexity)):
        settings = LdaSettings(topics=method, candidates=CANDIDATES)
        for name in ("five words", "Dirichlet"):
            found = [search(draws[name](planted, 0), settings, 1).topics for planted in PLANTED]
            print(f"{method}, {name}, planted {PLANTED}: {found}")


def growth(data: Path, draws: dict[str, Draw]) -> None:
    for as_published in (True, False):
        for planted in PLANTED:
            found, gains = [], []
            for seed in SEEDS:
                corpus = draws["five words"](planted, seed)
                settings = LdaSettings(fitter="variational", seed=seed, growth_as_published=as_published)
                grown = by_growth(corpus, settings, 1)
                assert grown.counts is not None
                plain = corpus.fit(planted, settings, 1)
                found.append(grown.topics)
                gains.append((grown.counts.log_likelihood - plain.log_likelihood) / len(corpus.word_ids))
            print(
                f"growth, as published {as_published}, planted {planted}: {found}; bound a token, "
                f"less plain LDA's at the planted K: {np.round(gains, 3).tolist()}"
            )


def reuters(data: Path, draws: dict[str, Draw]) -> None:
    corpus = real_corpus(data, "classes_reuters")
    for as_published in (True, False):
        settings = LdaSettings(fitter="variational", growth_as_published=as_published)
        grown = by_growth(corpus, settings, 1)
        assert grown.counts is not None
        fits = grown.counts, corpus.fit(grown.topics, settings, 1)
        bounds = [round(fit.log_likelihood / len(corpus.word_ids), 3) for fit in fits]
        print(
            f"growth, as published {as_published}, classes_reuters: {grown.topics}; grown and plain: {bounds}"
        )


def curves(data: Path, draws: dict[str, Draw]) -> None:
    """The papers' own set-ups, with their priors."""
    tried = (10, 20, 40, 60, 80, 100, 150, 200)
    for method, search, name in (
        ("harmonic-mean", by_harmonic_mean, "subtopics_zte"),
        ("harmonic-mean", by_harmonic_mean, "classes_thucnews"),
        ("perplexity", by_perplexity, "classes_thucnews"),
    ):
        choice = search(real_corpus(data, name), LdaSettings(method, paper_priors=True, candidates=tried), 1)
        print(f"{method}, {name}: {choice.topics}", {k: round(score) for k, score in choice.scores.items()})


def main() -> None:
    parts = {part.__name__: part for part in (auto, candidates, growth, reuters, curves)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--paper", type=Path, help="the text of Xin, Yang and Xie's paper, for its table of 50 topics"
    )
    args = parser.parse_args()
    draws: dict[str, Draw] = {
        "five words": partial(five_word_topics, table=read_table(args.paper) if args.paper else None),
        "Dirichlet": dirichlet_topics,
        "news-like": newslike_topics,
    }
    for name in args.parts:
        parts[name](args.data, draws)


if __name__ == "__main__":
    main()
