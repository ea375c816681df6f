"""Sort articles into stories and sub-topics, and write them as Parquet.

Most runs need only INPUT and --out. To add to the result later and keep its story ids, use `newstopics follow
INPUT --out DIR --until-idle`.
"""

import argparse
from typing import TYPE_CHECKING

from ldatransforms.job.settings import Settings
from pipelines.cli.cluster_options import add_cluster_options, cluster_settings
from pipelines.cli.compiling import compiling_ahead
from pipelines.cli.job_options import add_classifier_option, add_inputs, add_runner_options
from pipelines.cli.lda_options import add_lda_options, lda_settings
from pipelines.cli.read_options import add_read_options, read_settings
from pipelines.cli.terminal import say
from pipelines.cli.text_options import add_text_options, tokenizer_settings

if TYPE_CHECKING:
    from ldatransforms.results import Results

_STORIES_SHOWN = 10
_SUBTOPICS_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options in groups, with those that most runs need first."""
    parser.usage = "%(prog)s INPUT [INPUT ...] --out DIR [--overwrite] [options]"
    add_inputs(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="the result folder, local or s3://")
    parser.add_argument("--overwrite", action="store_true", help="replace the result that is already there")
    add_read_options(parser)
    add_cluster_options(parser)
    add_text_options(parser)
    group = parser.add_argument_group("saved models")
    group.add_argument(
        "--model", metavar="PATH", help="apply this model, or this result's, instead of fitting"
    )
    add_classifier_option(group)
    add_lda_options(parser)
    parser.add_argument_group("fitting on every article").add_argument(
        "--passes",
        type=int,
        default=0,
        metavar="N",
        help="after the fit on a sample, make N passes of variational EM over all the articles",
    )
    add_runner_options(parser)


def main(args: argparse.Namespace) -> None:
    """Run the job, and print its largest stories and its account."""
    settings = Settings(
        read_settings(args),
        tokenizer_settings(args),
        lda_settings(args),
        cluster_settings(args),
        args.threads,
    )
    from pipelines.batch import run_batch

    with compiling_ahead(args.threads):
        results = run_batch(
            args.inputs,
            args.out,
            settings,
            model=args.model,
            classifier=args.classifier,
            passes=args.passes,
            overwrite=args.overwrite,
            runner=args.runner,
            beam_options=args.beam_options,
        )
    _print_largest(results)
    _print_account(results)


def _print_largest(results: "Results") -> None:
    import numpy as np

    stories, subtopics = results.stories, results.subtopics
    sizes = stories["size"].to_numpy() * ~stories["hidden"].to_numpy()
    order = np.lexsort((stories["story_id"].to_numpy(), -sizes))[: np.count_nonzero(sizes)]
    owners = subtopics["story_id"].fill_null(0).to_numpy() * (subtopics["size"].to_numpy() > 0)
    for story in stories.take(order[:_STORIES_SHOWN]).to_pylist():
        say(f"{story['size']:>7,}  {story['name']}  (story {story['story_id']})")
        inside = subtopics.take(np.flatnonzero(owners == story["story_id"]))
        if inside.num_rows > 1:
            largest = inside.sort_by([("size", "descending")]).slice(0, _SUBTOPICS_SHOWN)
            for subtopic in largest.sort_by("first_published").to_pylist():
                say(f"{subtopic['size']:>13,}  {subtopic['name']}")
            if inside.num_rows > _SUBTOPICS_SHOWN:
                say(f"{'':>13}  and {inside.num_rows - _SUBTOPICS_SHOWN:,} smaller sub-topics")
    if len(order) > _STORIES_SHOWN:
        say(f"{'':>7}  and {len(order) - _STORIES_SHOWN:,} smaller stories")
    say()


def _print_account(results: "Results") -> None:
    from ldatransforms.articles.tally import Tally

    summary = results.summary
    kinds = ["articles", "rejected", "repeats", *(["out_of_range"] if summary["out_of_range"] else [])]
    say(f"Records {summary['records']:,} = " + " + ".join(f"{kind} {summary[kind]:,}" for kind in kinds))
    for line in Tally.from_dict(summary["reading"]).describe():
        say(line)
    if unclustered := sum(results.map_parts(lambda _, part: part["story_id"].null_count, ["story_id"])):
        say(f"Kept {unclustered:,} in no story, for want of usable words")
    tables = {"Stories": results.stories, "sub-topics": results.subtopics}
    counts = {name: table["merged_into"].null_count for name, table in tables.items()} | {
        "topics": len(results.topics)
    }
    say(", ".join(f"{name} {count:,}" for name, count in counts.items()))
    say(f"Parquet: {results.folder} (articles/, stories.parquet, subtopics.parquet, topics.parquet)")
    say(f"Report: {results.folder}/report.html")
