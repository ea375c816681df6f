"""A briefing or a story as Markdown, to paste into a message."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from ldatransforms.results.briefing.digest import Record, developments
from pipelines.report.wording import Wording, minute

_WATCHED_SHOWN = 10
_RISING_SHOWN = 5
# What could start emphasis, a link, a tag, a table or a formula anywhere, and a block at a line's start.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&|~$]|^[-+#=]|(?<=\d)[.)](?= |$)")


def briefing_lines(digest: Record, words: Wording) -> Iterator[str]:
    window = digest["window"]
    yield f"# {words('briefing')} · {words.period(window)}"
    yield ""
    yield f"{words('n_articles', window['articles'])} · {words('n_stories', window['stories'])}"
    if window["undated_left_out"]:
        yield from ("", words("undated_left_out", window["undated_left_out"]))
    if digest["watchlist"]:
        yield from ("", f"## {words('watchlist')}", "")
    for entry in digest["watchlist"]:
        articles = entry["articles"]
        yield f"- **{_text(entry['name'])}** · {words.mentions(entry)}"
        yield from (f"  - {_report(article)}" for article in articles[::-1][:_WATCHED_SHOWN])
        if len(articles) > _WATCHED_SHOWN:
            yield f"  - {words('more', len(articles) - _WATCHED_SHOWN)}"

    yield from ("", f"## {words(digest['order'])}")
    for number, story in enumerate(digest["stories"], 1):
        yield from ("", f"### {number}. {_text(story['headline'])}", *_summary(story, words), "")
        for subtopic in developments(story)[:3]:
            yield f"- {words('new_subtopic', headline=_text(subtopic['headline']))}"
        yield from (f"- {_report(link)}" for link in story["links"])
    if not digest["stories"]:
        yield from ("", words.no_rising(digest) if digest["order"] == "rising" else words("no_stories"))
    if digest["order"] == "top":
        yield from ("", f"## {words('rising')}", "")
        yield from (
            _rising(digest["rising"][:_RISING_SHOWN], words)
            if digest["rising"]
            else [words.no_rising(digest)]
        )
    if digest["recurring"]["series"]:
        yield from ("", words.bulletins(digest["recurring"]))


def story_lines(story: Record, words: Wording) -> Iterator[str]:
    yield from (f"# {_text(story['headline'])}", *_summary(story, words))
    for subtopic in story["subtopics"]:
        counts = words.counts(subtopic) or [words("before_window")]
        yield from ("", f"## {_text(subtopic['headline'])}", "", " · ".join(counts), "")
        for article in subtopic["reports"]:
            marks = words.marks(article, story["window"])
            marks += [words("n_reprints", len(article["reprints"]))] * bool(article["reprints"])
            yield " · ".join([f"- {_report(article)}", *marks])
        if subtopic["more_reports"]:
            yield f"- {words('more', subtopic['more_reports'])}"


def _summary(story: Record, words: Wording) -> Iterator[str]:
    if story["lead"]:
        yield from ("", _text(story["lead"]))
    yield from ("", " · ".join([*words.counts(story), f"{words('story')} {story['story_id']}"]))


def _rising(stories: Sequence[Record], words: Wording) -> Iterator[str]:
    for story in stories:
        url = story["links"][0]["url"] if story["links"] else None
        yield f"- {_link(story['headline'], url)} · {words.growth(story)}"


def _report(article: Record) -> str:
    details = [_text(article["source"]), minute(article["published"])]
    return " · ".join([_link(article["headline"], article["url"]), *filter(None, details)])


def _link(headline: str | None, url: str | None) -> str:
    return f"[{_text(headline)}]({quote(url, safe='%/:?#@!$&+,;=')})" if url else _text(headline)


def _text(text: str | None) -> str:
    return _ACTIVE.sub(r"\\\g<0>", (text or "").strip())
