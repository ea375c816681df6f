"""The settings and the model that a feed starts with: the folder's own, where it holds articles."""

from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from ldatransforms import progress
from ldatransforms.articles.settings import ReadSettings
from ldatransforms.clustering.settings import ClusterSettings
from ldatransforms.errors import UserError
from ldatransforms.job.models import SavedModel, saved_classifier
from ldatransforms.job.settings import Settings
from ldatransforms.job.writing import OUR_NAMES, SNAPSHOT
from ldatransforms.lda.model import TopicModel
from ldatransforms.lda.settings import LdaSettings
from ldatransforms.store.commits import Writer
from ldatransforms.store.manifest import ARTICLES
from ldatransforms.text.settings import TokenizerSettings
from pipelines.feed.journal import JOURNAL, FeedNote
from pipelines.feed.options import FeedOptions
from pipelines.redo import inherited, stated_zone, stored_reading


class Start(NamedTuple):
    """What a feed starts with.

    `model` is the one given for a folder with no articles yet. Without it, the first articles are fitted.
    `read_before` is how the stored articles were read, if that differs from now.
    """

    settings: Settings
    model: TopicModel | None
    note: FeedNote
    read_before: ReadSettings | None = None


def plan_start(writer: Writer, settings: Settings, options: FeedOptions) -> Start:
    """How the feed starts. Raises UserError for an option that conflicts with the stored articles."""
    folder, manifest = writer.folder, writer.manifest
    if not manifest.entries:
        writer.refuse_foreign(OUR_NAMES)
    note = FeedNote.of(manifest, folder)
    given = None if options.model is None else TopicModel.load(options.model)
    zone = options.timezone or stated_zone(settings.reading)
    if not manifest.rows(ARTICLES):
        reading = replace(settings.reading, timezone=zone or ReadSettings.timezone)
        settings = replace(settings, reading=reading, clusters=options.clusters(settings.clusters))
        settings = settings.for_job(given.tokenizer if given else None)
        refreshes = given is None or options.refresh
        return Start(settings, given, FeedNote(given.version if given else "", refreshes, streak=note.streak))

    redo = f"To redo it with other settings: newstopics run {folder} --out NEW_DIR"
    if "summary" not in manifest.notes or not (manifest.under(SNAPSHOT) or manifest.under(JOURNAL)):
        raise UserError(
            f"{folder} was not written by `run` or `follow`, so no feed can go on from it. Redo it first: "
            f"newstopics run {folder} --out NEW_DIR"
        )
    stored, model = manifest.notes["summary"]["settings"], TopicModel.load(folder)
    if given is not None and given.version not in (model.version, note.given_model):
        raise UserError(f"{folder} was made with another model than --model. Leave that out. {redo}")
    clusters = ClusterSettings.from_dict(stored["clusters"])
    if options.clusters(clusters) != clusters:
        made = f"--method {clusters.method} --threshold {clusters.threshold}"
        raise UserError(f"{folder} was made with {made}. Leave those options out. {redo}")
    asked = replace(settings, clusters=clusters)
    if (
        settings.words not in (TokenizerSettings(), model.tokenizer)
        and asked.for_fitting().words != model.tokenizer
    ):
        raise UserError(f"{folder} was made with other dictionaries or word filters. Leave yours out. {redo}")
    for name, value in vars(settings.lda).items():
        if value not in (getattr(LdaSettings(), name), getattr(model.settings, name)):
            raise UserError(
                f"{folder} was made with another --{name.replace('_', '-')}. Leave it out. {redo}"
            )
    if given is not None or options.refresh:
        note = replace(
            note, given_model=given.version if given else note.given_model, refreshes=options.refresh
        )
    before = stored_reading(manifest)
    reading = inherited(folder, before, settings.reading, zone)
    is_same = (reading.fields, reading.date_order) == (before.fields, before.date_order)
    settings = replace(asked, reading=reading, words=model.tokenizer, lda=model.settings)
    return Start(settings, None, note, None if is_same else before)


def classifier_for(folder: str, stored: pa.Schema | None, options: FeedOptions) -> SavedModel | None:
    """The classifier to apply, if any. `stored` is the folder's schema, which cannot gain its columns."""
    has_column = stored is not None and "predicted" in stored.names
    if options.classifier is None:
        if has_column:
            progress.notice("Without --classifier, new articles get no `predicted`.")
        return None
    if stored is not None and not has_column:
        raise UserError(
            f"{folder} was made with no classifier, and its columns are fixed. To add one: "
            f"newstopics run {folder} --out NEW_DIR --classifier {options.classifier}"
        )
    return saved_classifier(options.classifier)
