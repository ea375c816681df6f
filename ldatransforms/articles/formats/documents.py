"""Files that mostly hold one article: text, Markdown, Word and saved web pages."""

import posixpath
import re
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

from ldatransforms.articles import limits
from ldatransforms.articles.formats import press
from ldatransforms.articles.formats.clippings import clippings
from ldatransforms.articles.formats.labelled import labelled_articles, labelled_records, labelled_values
from ldatransforms.articles.formats.sheets import Sheet
from ldatransforms.articles.names import field_of
from ldatransforms.articles.paths import readable_name, stem
from ldatransforms.articles.prose import is_sentence, sentences
from ldatransforms.articles.records import Record
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

NOT_ONE_ARTICLE = "a list of lines rather than one article; if each line is one, add --columns text"
NOT_WORD = "not a whole Word document; save it again as docx"

# A file this long is far more likely to hold an article on each line than to be one.
_LONGEST_TEXT = 200_000
_DAY = r"(?<!\d)((?:19|20)\d\d)(?:[-_./年](\d\d?)[-_./月](\d\d?)日?|[-/]?(\d\d)[-/]?(\d\d))(?![\da-z])"
_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n|[ \t-].*\n)+?)---\n")
_HEADING = re.compile(r"\s*(?:#{1,6}[ \t]+(.+?)(?:[ \t]+#+)?|(.+)\n={3,})[ \t]*(?:\n|$)")
# Four words or six Chinese characters. Names such as 001, news_17 and 新建文本文档 are not titles.
_HEADLINE = re.compile(r"(?!新建)(?:(?:[^\W\d]\S*\s+){3}\S|(?:[^\u4e00-\u9fff]*[\u4e00-\u9fff]){6})")
_NUMBERING = re.compile(r"^[\W_]*(?:\d+(?:[_、]|[-.]\s|[-.](?!\d))\s*)*|[\s_-]+$")


def _day_in(text: str) -> str | None:
    """The last whole date in a name or a path, such as 2024-03-01, 20240301 or 2024/03/01."""
    for parts in reversed(re.findall(_DAY, text)):
        try:
            return date(*(int(part) for part in parts if part)).isoformat()
        except ValueError:
            continue
    return None


def _naming(source: "Source") -> dict[str, Any]:
    name = readable_name(source.name)
    if not source.labelled:
        return {"id": name}
    label = readable_name(posixpath.dirname(source.name))
    return {"id": f"{label}/{name}", "label": label}


def _article(source: "Source", text: str) -> dict[str, Any]:
    """The fields of a text: its title from a heading or the file's name, and its day from the path."""
    name = stem(readable_name(source.name))
    # Only the nearest folders count, so that moving a crawl into /backup/2025-01-01/ rarely dates it.
    folders = "/".join(map(readable_name, source.name.split("/")[-4:-1]))
    values = _naming(source) | {"title": None, "published": _day_in(name) or _day_in(folders)}
    whole, text = text, text.replace("\r", "\n")
    if front := _FRONT_MATTER.match(text):
        stated = dict(re.findall(r"(?m)^([\w-]+):[ \t]*[\"']?(.+?)[\"']?[ \t]*$", front[1]))
        values |= stated | {"published": stated.get("published") or stated.get("date") or values["published"]}
        text = text[front.end() :]
    elif labelled_articles(text):
        stated = labelled_values(text.splitlines())
        named = set(map(field_of, stated))
        return {name: value for name, value in values.items() if name not in named} | stated
    if heading := _HEADING.match(text):
        values["title"], text = heading[1] or heading[2], text[heading.end() :]
    elif not values["title"] and _HEADLINE.match(title := _NUMBERING.sub("", re.sub(_DAY, "", name))):
        first, _, rest = text.lstrip().partition("\n")
        # A name lacks the characters that file systems forbid, so a first line that repeats it is better.
        repeated = rest.strip() and re.sub(r"[\W_]", "", first) == re.sub(r"[\W_]", "", title)
        values["title"], text = (first.strip(), rest) if repeated else (title, text)
    if not values["title"]:
        return values | {"text": text if front else whole}
    byline, _, rest = text.strip().partition("\n\n")
    if rest and len(byline) < 200 and not is_sentence(byline) and (day := _day_in(byline)):
        values, text = values | {"byline": byline, "published": values["published"] or day}, rest
    return values | {"text": text.strip()}


def read_text(source: "Source") -> Iterator[Record]:
    """The article of a text or Markdown file, or its clippings. A list of headlines is not taken for one."""
    raw = source.read_text(limits.MAX_RECORD_CHARACTERS + 2)
    text = raw.removeprefix("\ufeff").replace("\r\n", "\n")
    least = 3 if source.one_of_many else 2
    if len(raw) <= limits.MAX_RECORD_CHARACTERS and (found := clippings(text, source.origin, least)):
        yield from found
        return
    lines = 0 if "</" in text else sum(bool(line.strip()) for line in text.splitlines())
    # Among many articles a few are tables of results, so there it takes more lines to make a list.
    is_list = lines > (100 if source.one_of_many else 4) + 8 * sentences(text)
    if not source.one_of_many and (is_list or (len(text) > _LONGEST_TEXT and lines > 100)):
        raise UserError(
            f"{source.name} does not look like one article. If each of its {lines:,} lines is one, "
            "add --columns text."
        )
    values = {name: value for name, value in _article(source, text).items() if value is not None}
    yield Record(source.origin, "", raw, values, NOT_ONE_ARTICLE if is_list else "")


def read_page(source: "Source") -> Iterator[Record]:
    """A record whose text is the whole page. `embedded.with_pages` then takes the article out of it."""
    page = source.read_text(limits.MAX_RECORD_CHARACTERS + 2)
    if press.is_export(page):  # a long style sheet can hide its marks from `sniff`
        yield from press.read_export(source)
    else:
        yield Record(source.origin, "", page, _naming(source) | {"text": page.removeprefix("\ufeff")})


def read_mhtml(source: "Source") -> Iterator[Record]:
    """A page that a browser saved as one file with its pictures."""
    import email

    parts = email.message_from_bytes(source.whole()).walk()
    part = next((part for part in parts if part.get_content_type() == "text/html"), None)
    payload = None if part is None else part.get_payload(decode=True)
    if part is None or not isinstance(payload, bytes):
        yield source.broken_off()
        return
    page, origin = source.decode(payload, str(part["Content-Type"]))
    yield Record(
        origin, "", page, _naming(source) | {"text": page, "url": str(part["Content-Location"] or "")}
    )


def _word_content(source: "Source") -> tuple[list[str], list[Sheet], bool]:
    """A document's paragraphs, its tables of articles, and whether it starts with a heading.

    The cells of any other table count as paragraphs.
    """
    import docx

    with source.seekable() as file:
        document = docx.Document(file)
    paragraphs, sheets = [], []
    for block in document.iter_inner_content():
        if not isinstance(block, docx.table.Table):
            paragraphs.append(block.text)
            continue
        rows = [[cell.text for cell in row.cells] for row in block.rows]
        if (sheet := Sheet(rows, source.settings)).known > 1:
            sheets.append(sheet)
        else:  # a merged cell is given once for each column that it spans
            paragraphs += [line for row in rows for cell in dict.fromkeys(row) for line in cell.split("\n")]
    style = next((paragraph.style for paragraph in document.paragraphs if paragraph.text.strip()), None)
    is_headed = style is not None and (style.name or "").startswith(("Title", "Heading"))
    return list(filter(None, map(str.strip, paragraphs))), sheets, is_headed


def read_word(source: "Source") -> Iterator[Record]:
    """The articles of an export, of tables, under labels or under dates, or else the one that it is."""
    try:
        paragraphs, sheets, is_headed = _word_content(source)
    except UserError:
        raise
    except Exception:  # python-docx lets the errors of zipfile, zlib and lxml through
        yield source.broken_off(NOT_WORD)
        return
    text = "\n\n".join(paragraphs)
    for sheet in sheets:
        yield from sheet.records(source.origin)
    if press.is_export(text):
        yield from press.articles_in(paragraphs, source.origin)
    elif labelled_articles(text) > 1:
        yield from labelled_records(text.splitlines(keepends=True), text, source.origin)
    elif found := clippings(text, source.origin):
        yield from found
    elif not sheets or sentences(text):
        yield Record(source.origin, "", text, _article(source, f"# {text}" if is_headed else text))
