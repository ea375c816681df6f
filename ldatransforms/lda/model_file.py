"""The files of a model's folder: JSON and Parquet, each checked against a hash in `model.json`."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ldatransforms.errors import UserError
from ldatransforms.kernels.hashing import hash_strings
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.settings import MAX_TOPICS, LdaSettings
from ldatransforms.store import files
from ldatransforms.store.snapshot import Snapshot, is_result
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.vocabulary import Vocabulary

FORMAT_VERSION = 1

_INDEX, _DETAILS = "model.json", "details.json"
_VOCABULARY, _COUNTS, _BOILERPLATE, _K_CURVE = (
    f"{name}.parquet" for name in ("vocabulary", "counts", "boilerplate", "k_curve")
)
_NAMES = (_DETAILS, _VOCABULARY, _COUNTS, _BOILERPLATE, _K_CURVE, _INDEX)


def content_hash(
    tokenizer: TokenizerSettings, vocabulary: Vocabulary, boilerplate: np.ndarray, counts: TopicCounts
) -> str:
    """A hash of the values, which unlike the Parquet bytes do not depend on pyarrow's release."""
    scalars = [tokenizer.to_dict(), vocabulary.documents, counts.topic_word_prior, counts.word_topic.shape]
    digest = hashlib.sha256(_json(scalars))
    words = hash_strings(vocabulary.words)
    for array in (
        words,
        vocabulary.document_frequency,
        counts.word_topic,
        counts.doc_topic_prior,
        boilerplate,
    ):
        digest.update(array.ravel().data)
    return digest.hexdigest()[:16]


def encode(
    version: str,
    *,
    tokenizer: TokenizerSettings,
    vocabulary: Vocabulary,
    boilerplate: np.ndarray,
    counts: TopicCounts,
    coherence: np.ndarray,
    settings: LdaSettings,
    k_curve: pa.Table | None,
) -> dict[str, bytes]:
    """The content of each file, by name. `model.json` comes last."""
    cells = np.flatnonzero(counts.word_topic > 0)
    word_ids, topic_ids = np.divmod(cells, counts.topics)
    tables = {
        _VOCABULARY: pa.table({"word": vocabulary.words, "articles": vocabulary.document_frequency}),
        _COUNTS: pa.table(
            {
                "word_id": word_ids.astype(np.int32),
                "topic_id": topic_ids.astype(np.int32),
                "count": counts.word_topic.ravel()[cells],
            }
        ),
        _BOILERPLATE: pa.table({"sentence_hash": pa.array(boilerplate, pa.uint64())}),
        _K_CURVE: k_curve,
    }
    details = {
        "version": version,
        "tokenizer": tokenizer.to_dict(),
        "settings": asdict(settings),
        "articles": vocabulary.documents,
        "doc_topic_prior": counts.doc_topic_prior,
        "topic_word_prior": counts.topic_word_prior,
        "sweeps": counts.sweeps,
        "log_likelihood": counts.log_likelihood,
        "coherence": coherence,
    }
    contents = {
        name: bytes(files.parquet_bytes(table)) for name, table in tables.items() if table is not None
    }
    contents[_DETAILS] = _json(details)
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    return {**contents, _INDEX: _json({"format_version": FORMAT_VERSION, "sha256": hashes})}


def decode(contents: Mapping[str, bytes], where: files.StrPath) -> tuple[str, dict[str, Any]]:
    """The inverse of `encode`: the version and the other arguments. Raises `UserError` on damaged files."""
    if _INDEX not in contents:
        raise UserError(
            f"{where} holds no topic model. Give the folder of a finished run, or its model/ folder."
        )
    try:
        index = json.loads(contents[_INDEX])
        if (found := index["format_version"]) > FORMAT_VERSION:
            raise UserError(
                f"The model in {where} has format {found}, from a newer ldatransforms. Upgrade to open it."
            )
        for name, digest in index["sha256"].items():
            if name not in contents:
                raise ValueError(f"{name} is missing")
            if hashlib.sha256(contents[name]).hexdigest() != digest:
                raise ValueError(f"{name} is cut short or altered")
        return _parse({name: contents[name] for name in index["sha256"]})
    except (ValueError, LookupError, TypeError, AttributeError, OSError, pa.ArrowException) as error:
        cause = f"{_INDEX} is cut short or altered" if isinstance(error, json.JSONDecodeError) else error
        raise UserError(
            f"The model in {where} is damaged ({cause}). Copy it again, or fit a new one."
        ) from error


def _parse(contents: Mapping[str, bytes]) -> tuple[str, dict[str, Any]]:
    def table(name: str) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(contents[name])).read(use_threads=False)

    details, words, cells = json.loads(contents[_DETAILS]), table(_VOCABULARY), table(_COUNTS)
    prior, smoothing = np.array(details["doc_topic_prior"], np.float64), float(details["topic_word_prior"])
    coherence = np.array(details["coherence"], np.float32)
    if not 1 <= len(prior) <= MAX_TOPICS or not prior.shape == coherence.shape == (len(prior),):
        raise ValueError("its number of topics is wrong")
    values, priors = cells["count"].to_numpy(), np.append(prior, smoothing)
    if not all(((array > 0) & np.isfinite(array)).all() for array in (values, priors)):
        raise ValueError("a count or prior is not a positive number")
    word_topic = np.zeros((len(words), len(prior)), np.float32)
    word_topic[cells["word_id"].to_numpy(), cells["topic_id"].to_numpy()] = values
    return str(details["version"]), {
        "tokenizer": TokenizerSettings.from_dict(details["tokenizer"]),
        "vocabulary": Vocabulary(
            words["word"].cast(pa.string()).combine_chunks(),
            words["articles"].to_numpy().astype(np.int64),
            int(details["articles"]),
        ),
        "boilerplate": table(_BOILERPLATE)["sentence_hash"].to_numpy().astype(np.uint64),
        "counts": TopicCounts(word_topic, prior, smoothing, details["sweeps"], details["log_likelihood"]),
        "coherence": coherence,
        "settings": LdaSettings(**details["settings"]),
        "k_curve": table(_K_CURVE) if _K_CURVE in contents else None,
    }


def _json(value: object) -> bytes:
    return json.dumps(value, indent=1, default=lambda array: array.tolist()).encode()


def write_folder(folder: files.StrPath, contents: Mapping[str, bytes]) -> None:
    """Write what `encode` gave. The index goes last, so an interrupted save never passes for a model."""
    for name, data in contents.items():
        files.write_bytes(files.join(folder, name), data)


def read_folder(folder: files.StrPath) -> dict[str, bytes]:
    """The model's files in a model folder or a result folder; none if it is neither."""
    if is_result(folder):
        stored = Snapshot(folder).contents
        return {name: stored[f"model/{name}"] for name in _NAMES if f"model/{name}" in stored}
    paths = {name: files.join(folder, name) for name in _NAMES}
    return {name: files.read_bytes(path) for name, path in paths.items() if files.info(path).is_file}
