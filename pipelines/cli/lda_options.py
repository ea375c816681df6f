"""The options that say how a topic model is fitted."""

import argparse

from ldatransforms.lda.settings import FITTERS, K_METHODS, LdaSettings


def _number_or_method(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _numbers(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected numbers such as 20,40,60, not {text!r}") from None


def add_lda_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `lda_settings` reads."""
    defaults = LdaSettings()
    group = parser.add_argument_group("topic model")
    group.add_argument(
        "--topics",
        type=_number_or_method,
        metavar="N|auto",
        help=f"the number of topics, or a way to search for it: {', '.join(K_METHODS)} "
        "(default: set from the number of articles)",
    )
    group.add_argument(
        "--sweeps",
        type=int,
        metavar="N",
        help="run exactly N sweeps over all articles (default: fit a sample until it converges)",
    )
    group.add_argument(
        "--fitter",
        choices=FITTERS,
        default=defaults.fitter,
        help="how topics are fitted (default: %(default)s)",
    )
    group.add_argument(
        "--paper-priors", action="store_true", help="hold alpha at 50/K and beta at 0.01, as the papers do"
    )
    group.add_argument(
        "--seed", type=int, default=defaults.seed, metavar="N", help="the random seed (default: %(default)s)"
    )
    group.add_argument(
        "--candidates",
        type=_numbers,
        default=defaults.candidates,
        metavar="N,N,...",
        help="for --topics harmonic-mean or perplexity: the numbers of topics to try",
    )
    group.add_argument(
        "--folds",
        type=int,
        default=defaults.folds,
        metavar="N",
        help="for --topics perplexity: the cross-validation folds (default: %(default)s)",
    )
    group.add_argument(
        "--growth-entropy",
        type=float,
        default=defaults.growth_entropy,
        metavar="SIGMA",
        help="for --topics growth: words with more entropy than this start the next topic "
        "(default: %(default)s)",
    )
    group.add_argument(
        "--growth-interval",
        type=int,
        default=defaults.growth_interval,
        metavar="C",
        help="for --topics growth: the passes between new topics (default: %(default)s)",
    )
    group.add_argument(
        "--growth-as-published",
        action="store_true",
        help="for --topics growth: use the paper's rule alone, which tends to stop early",
    )


def lda_settings(args: argparse.Namespace, paper_priors: bool = False) -> LdaSettings:
    """The settings that the options ask for. `paper_priors` turns that setting on whatever they say."""
    return LdaSettings(
        topics=args.topics,
        sweeps=args.sweeps,
        fitter=args.fitter,
        paper_priors=paper_priors or args.paper_priors,
        seed=args.seed,
        candidates=args.candidates,
        folds=args.folds,
        growth_entropy=args.growth_entropy,
        growth_interval=args.growth_interval,
        growth_as_published=args.growth_as_published,
    )
