"""The batch job and the stream on Prism, Beam's portable runner, which keeps state outside the worker."""

import socket

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing import test_stream

from ldatransforms import Settings, find_stories
from ldatransforms.articles.order import in_order
from ldatransforms.articles.read import read_data
from ldatransforms.transforms import ClusterStream, InferTopics, Tokenize, stream
from pipelines.batch import run_batch
from tests.news import read_records, tables_of
from tests.servers import eventually, free_ports, program, running


@pytest.fixture(scope="module")
def on_prism(tmp_path_factory):
    """Beam's options for a Prism of our own, whose workers are threads of this process."""
    (port,) = free_ports(1)
    command = [program("prism"), f"-job_port={port}", "-serve_http=false"]
    with running(command, tmp_path_factory.mktemp("prism") / "log"):
        eventually(lambda: socket.create_connection(("localhost", port)).close())
        yield [f"--job_endpoint=localhost:{port}", "--environment_type=LOOPBACK"]


def test_run_gives_the_same_tables(on_prism, sample_path, tmp_path):
    direct = run_batch([sample_path], tmp_path / "direct")
    prism = run_batch([sample_path], tmp_path / "prism", runner="PortableRunner", beam_options=on_prism)
    assert tables_of(prism) == tables_of(direct)


def note_ids(batch, path):
    with open(path, "a") as file:
        file.writelines(f"{row}\n" for row in batch.select(["key", "story_id", "subtopic_id"]).to_pylist())


@pytest.mark.parametrize("bytes_between_snapshots", [0, 1 << 30], ids=["snapshots", "changes alone"])
def test_a_stream_goes_on_from_the_runners_state_after_each_restart_of_its_step(
    on_prism, sample_path, tmp_path, monkeypatch, bytes_between_snapshots
):
    """Prism has no checkpoints, so it is the step that restarts, and loses its memory, before each bundle."""
    (articles,) = in_order(
        chunk.articles for chunk in read_data(read_records(sample_path), Settings().reading)
    )
    batches = [articles[at : at + 14] for at in range(0, len(articles), 14)]
    model, restarts = find_stories(sample_path).model, []

    def cluster(source, name):
        outputs = source | Tokenize() | InferTopics(model) | ClusterStream(model)
        outputs["articles"] | beam.Map(note_ids, str(tmp_path / name))

    def restart(step):
        step.teardown()
        restarts.append(step.setup())

    with beam.Pipeline(FnApiRunner()) as pipeline:
        cluster(pipeline | beam.Create(batches, reshuffle=False), "unbroken")

    monkeypatch.setattr(stream, "_LEAST_BYTES_BETWEEN_SNAPSHOTS", bytes_between_snapshots)
    monkeypatch.setattr(stream._Step, "start_bundle", restart)
    events = test_stream.TestStream(coder=beam.coders.PickleCoder())
    for at, batch in enumerate(batches):
        events = events.advance_watermark_to(at).add_elements([batch])
    with beam.Pipeline("PortableRunner", PipelineOptions([*on_prism, "--streaming"])) as pipeline:
        cluster(pipeline | events.advance_watermark_to_infinity(), "restarted")

    unbroken, restarted = (
        sorted((tmp_path / name).read_text().splitlines()) for name in ("unbroken", "restarted")
    )
    assert restarted == unbroken and len(unbroken) == len(articles) and len(restarts) >= len(batches)
