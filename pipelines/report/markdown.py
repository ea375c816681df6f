"""A briefing or a story as Markdown, to paste into a message."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from pipelines.inert import inert
from pipelines.report.wording import CLIENT_ARTICLES, RISING_SHOWN, Record, Wording, developments, minute

# What could start emphasis, a link, a tag, a table or a formula anywhere, and a block at a line's start.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&|~$]|^[-+#=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?= |$))")


def briefing_lines(digest: Record, words: Wording) -> Iterator[str]:
    """The watchlist, then each story with its lead and links, then those that are rising."""
    window = digest["window"]
    yield f"# {words('briefing')} · {words.period(window)}"
    yield ""
    yield f"{words('n_articles', window['articles'])} · {words('n_stories', window['stories'])}"
    if window["undated_left_out"]:
        yield from ("", words("undated_left_out", window["undated_left_out"]))
    if digest["watchlist"]:
        yield from ("", f"## {words('watchlist')}", "")
    for entry in digest["watchlist"]:
        yield from _client(entry, words)

    for heading, listed in words.lists(digest):
        yield from ("", f"## {escaped(heading)}")
        for number, story in enumerate(listed["stories"], 1):
            yield from ("", f"### {number}. {escaped(story['headline'])}", *_summary(story, words), "")
            for subtopic in developments(story)[:3]:
                yield f"- {words('new_subtopic', headline=escaped(subtopic['headline']))}"
            yield from (f"- {_report(link)}" for link in story["links"])
        if not listed["stories"]:
            yield from ("", words.no_rising(digest) if digest["order"] == "rising" else words("no_stories"))
    if digest["order"] == "top":
        yield from ("", f"## {words('rising')}", "")
        yield from (
            _rising(digest["rising"][:RISING_SHOWN], words) if digest["rising"] else [words.no_rising(digest)]
        )
    if digest["recurring"]["series"]:
        yield from ("", words.bulletins(digest["recurring"]))


def story_lines(story: Record, words: Wording) -> Iterator[str]:
    """A story's lead, each sub-topic with its reports, and the related stories."""
    yield from (f"# {escaped(story['headline'])}", *_summary(story, words))
    for subtopic in story["subtopics"]:
        counts = words.counts(subtopic) or [words("before_window")]
        yield from ("", f"## {escaped(subtopic['headline'])}", "", " · ".join(counts), "")
        for article in subtopic["reports"]:
            marks = words.marks(article, story["window"])
            marks += [words("n_reprints", len(article["reprints"]))] * bool(article["reprints"])
            yield " · ".join([f"- {_report(article)}", *marks])
        if subtopic["more_reports"]:
            yield f"- {words('more', subtopic['more_reports'])}"
    if story["related"]:
        yield from ("", f"## {words('related')}", "")
    for other in story["related"]:
        details = [words("n_articles", other["total_articles"]), f"{words('story')} {other['story_id']}"]
        yield " · ".join([f"- {escaped(other['headline'])}", *details])


def _client(entry: Record, words: Wording) -> Iterator[str]:
    yield f"- **{escaped(entry['name'])}** · {words.mentions(entry)}"
    articles = entry["articles"][:CLIENT_ARTICLES]
    for article in articles:
        yield f"  - {_report(article)} · {words.mention(article)}"
        if article["sentence"] != article["headline"]:
            yield f"    > {escaped(article['sentence'])}"
    if entry["count"] > len(articles):
        yield f"  - {words('more', entry['count'] - len(articles))}"


def _summary(story: Record, words: Wording) -> Iterator[str]:
    if story["lead"]:
        yield from ("", escaped(story["lead"]))
    yield from ("", " · ".join([*words.counts(story), f"{words('story')} {story['story_id']}"]))


def _rising(stories: Sequence[Record], words: Wording) -> Iterator[str]:
    for story in stories:
        url = story["links"][0]["url"] if story["links"] else None
        yield f"- {linked(story['headline'], url)} · {words.growth(story)}"


def _report(article: Record) -> str:
    details = [escaped(article["source"]), minute(article["published"])]
    return " · ".join([linked(article["headline"], article["url"]), *filter(None, details)])


def linked(headline: str | None, url: str | None) -> str:
    """Escaped text, as a link if there is an address."""
    return f"[{escaped(headline)}]({quote(url, safe='%/:?#@!$&+,;=')})" if url else escaped(headline)


def escaped(text: str | None) -> str:
    """`text` on one line, with nothing that Markdown would act on."""
    return _LIST_NUMBER.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", inert(text or "").strip()))
