"""The options that say how articles are clustered."""

import argparse

from ldatransforms.clustering.settings import DEFAULT_THRESHOLDS, METHODS, ClusterSettings


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    """Both options are None unless given, so that a resumed feed can tell a choice from a default."""
    defaults = ", ".join(f"{threshold} for {method}" for method, threshold in DEFAULT_THRESHOLDS.items())
    group = parser.add_argument_group("clustering")
    group.add_argument(
        "--method",
        choices=METHODS,
        help="hybrid finds stories and sub-topics from terms, topics and time; lda-js is Tan and Wang's "
        "method and vsm their baseline, each with one level (default: hybrid)",
    )
    group.add_argument(
        "--threshold",
        type=float,
        metavar="X",
        help="from 0 to 1: higher gives finer clusters, but coarser ones for lda-js, where it is "
        f"the JS divergence in bits (default: {defaults})",
    )


def cluster_settings(args: argparse.Namespace) -> ClusterSettings:
    return ClusterSettings(args.method or ClusterSettings.method, args.threshold)
