"""A story's dossier as plain dicts and lists, which is what `newstopics dossier --json` prints."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.digest import story_cards
from ldatransforms.results.briefing.leads import words_of
from ldatransforms.results.dossier.coverage import Coverage, Record
from ldatransforms.results.dossier.developments import find_developments
from ldatransforms.results.dossier.entities import KINDS, Entity, find_entities
from ldatransforms.results.dossier.outlets import find_outlets
from ldatransforms.results.dossier.quotations import Quotation, find_quotations
from ldatransforms.results.dossier.summary import summarise
from ldatransforms.results.dossier.volume import volume

NAMES_OF_A_KIND = 8
QUOTATIONS, QUOTATIONS_OF_A_SPEAKER = 12, 2


def dossier(briefing: Briefing, story_id: int) -> Record:
    """The whole story up to the end of the briefing's window. Each part cites the article that it is from."""
    briefing = briefing.within(replace(briefing.window, since=None))
    index, place = briefing.index, briefing.find_story(story_id)
    coverage = Coverage(briefing, place)
    developments, outlets = find_developments(coverage), find_outlets(coverage)
    entities = find_entities(list(coverage.texts.values()))
    outlet_names = {article: outlet.name for outlet in outlets for article in outlet.articles}

    def cited(article: int) -> Record:
        [record] = coverage.table.slice(article, 1).select(["key", "id", "headline", "url"]).to_pylist()
        return record | {"outlet": outlet_names[article], "published": coverage.published(article)}

    [card] = story_cards(briefing, np.array([place]), leads=False)
    counts = volume(coverage)
    peaks = [peak["article"] for peak in sorted(counts["peaks"], key=lambda peak: -peak["articles"])]
    return {
        **{name: card[name] for name in ("story_id", "headline", "articles", "reprints", "related")},
        "first_published": card["first_published"],
        "last_published": card["last_published"],
        "as_of": index.moment(briefing.window.end),
        "timezone": index.zone.key,
        "articles_read": len(coverage.texts),
        "summary": [
            {"sentence": each.text, "article": cited(each.article)}
            for each in summarise(coverage, developments, peaks)
        ],
        "developments": [
            {
                "subtopic_id": int(index.subtopics.ids[each.place]),
                "began": coverage.published(each.first_report),
                "headline": coverage.headlines[each.named_for],
                "articles": len(each.articles),
                "article": cited(each.named_for),
                "first_report": cited(each.first_report),
                "later": None if each.later is None else cited(each.later),
            }
            for each in developments
        ],
        "more_developments": len(np.unique(coverage.subtopics)) - len(developments),
        "volume": counts
        | {"peaks": [peak | {"article": cited(peak["article"])} for peak in counts["peaks"]]},
        **{kind: _named(coverage, [each for each in entities if each.kind == kind], cited) for kind in KINDS},
        "quotations": [
            {
                "speaker": each.speaker,
                "words": each.words,
                "articles": len(each.articles),
                "article": cited(each.articles[0]),
            }
            for each in _chosen(find_quotations(coverage.texts, entities))
        ],
        "outlets": [
            {
                "name": name,
                "originals": int((~coverage.is_reprint[articles]).sum()),
                "reprints": int(coverage.is_reprint[articles].sum()),
                "first_report": cited(articles[0]),
            }
            for name, articles in outlets
        ],
    }


def _named(coverage: Coverage, entities: Sequence[Entity], cited: Callable[[int], Record]) -> list[Record]:
    """The main names of a kind, each with the number of articles that use it and the first of them."""
    named = []
    for entity in entities[:NAMES_OF_A_KIND]:
        forms = "|".join(map(re.escape, (entity.name, *entity.short_forms)))
        pattern = re.compile(rf"\b(?:{forms})\b" if entity.name.isascii() else forms)
        articles = [article for article, text in coverage.texts.items() if pattern.search(text)]
        first = next((article for article in articles if entity.name in coverage.texts[article]), None)
        if first is not None:
            named.append({"name": entity.name, "articles": len(articles), "article": cited(first)})
    return sorted(named, key=lambda each: -each["articles"])


def _chosen(quotations: Sequence[Quotation]) -> list[Quotation]:
    """The most widely carried, with few from any one speaker and none that repeats another, oldest first."""
    chosen: list[Quotation] = []
    turns: Counter[str] = Counter()
    for quotation in quotations:
        words = words_of(quotation.words)
        is_new = all(
            2 * len(words & words_of(old.words)) < min(len(words), len(words_of(old.words))) for old in chosen
        )
        if is_new and turns[quotation.name] < QUOTATIONS_OF_A_SPEAKER and len(chosen) < QUOTATIONS:
            turns[quotation.name] += 1
            chosen.append(quotation)
    return sorted(chosen, key=lambda quotation: quotation.articles[0])
