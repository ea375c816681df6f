"""Add the transforms to a plain Beam pipeline, which counts each source's original reports of each story.

python examples/beam_pipeline.py pipelines/sample/news.jsonl out/reports [Beam's options]

It writes out/reports.jsonl, and a whole result to the folder out/reports. The pipeline has two outputs, so
it does not suit DaskRunner: see docs/beam.md.
"""

import json
import sys

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from ldatransforms.transforms import ClusterArticles, FitLda, InferTopics, ToArticles, Tokenize, WriteResults


def original_reports(batch):
    """The elements between our transforms are Arrow record batches."""
    for row in batch.select(["story_id", "source", "duplicate_of"]).to_pylist():
        if row["story_id"] is not None and row["duplicate_of"] is None:
            yield row["story_id"], row["source"]


def as_line(story_and_source, reports):
    story, source = story_and_source
    return json.dumps({"story_id": story, "source": source, "reports": reports}, ensure_ascii=False)


def run(path, out, beam_options):
    options = PipelineOptions(beam_options)
    # This is the DirectRunner's own engine. Asked for by that name, Beam first tries to download Prism.
    runner = options.view_as(StandardOptions).runner or FnApiRunner()
    with beam.Pipeline(runner, options) as pipeline:
        records = pipeline | beam.io.ReadFromText(path) | beam.Map(json.loads)

        tokens = records | ToArticles() | Tokenize()
        model = tokens | FitLda()
        clustered = tokens | InferTopics(model) | ClusterArticles(model)
        clustered | WriteResults(out, model, overwrite=True)

        counts = clustered | beam.FlatMap(original_reports) | beam.combiners.Count.PerElement()
        counts | beam.MapTuple(as_line) | beam.io.WriteToText(f"{out}.jsonl", shard_name_template="")


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2], sys.argv[3:])
