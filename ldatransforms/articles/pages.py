"""The article in a whole web page: its title, time, outlet, address and own text."""

import multiprocessing
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ldatransforms.articles.dates import parse_time
from ldatransforms.articles.prose import is_sentence

# For both `re` and RE2. A fragment that a parser has wrapped in <html><body> is not a whole page.
WHOLE_PAGE = (
    r"(?is)^\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:!doctype html|html|head)[\s>]"
    r".*?</?(?:head|title|h1|nav)[\s>]"
)

# Importing trafilatura gives this warning about its downloader, which is never used here.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

# Starting worker processes takes as long as this many pages do.
_PAGES_BEFORE_WORKERS = 150
_pages_read = 0

_TITLE_SEPARATOR = re.compile(r"\s*[_|｜]\s*|\s+[-–—·»]\s+|(?<=[^\x00-\x7f])(?:-+|——)(?=[^\x00-\x7f])")
_PUBLISHED_NAME = re.compile(
    r"publish|pub_?(?:date|time)|release|create_at|^(?:dc\.|dcterms\.)?(?:date|issued)$"
)
_LINKED_DATA_TIME = re.compile(r'"(?:datePublished|pubDate)"\s*:\s*"([^"]+)"')
_SCRIPT_TIME = re.compile(r"""(?:pub(?:lish)?_?(?:[Tt]ime|[Dd]ate)|var ct)["']?\s*[:=]\s*["']([^"']+)""")
_LABELLED_TIME = re.compile(
    r"(?:[发發][布佈表稿](?:时间|時間|日期)|Published(?: on)?|Posted(?: on)?)\s*[:：]?\s*(.+)"
)
_LABELLED_SOURCE = re.compile(
    r"[来來]源于?\s*[:：]\s*(.+?)(?=[\s|｜【]|作者|责任|[编編][辑輯]|[发發][布佈]|[时時][间間]|[浏瀏][览覽]|字[号體体]|20\d\d|$)"
)
_SAVED_FROM = re.compile(r"saved from url=\(\d+\)(http\S+)")
_ASIDES = "//nav | //aside | //footer | //*[starts-with(@class, 'comment') or starts-with(@id, 'comment')]"
_HAN = re.compile("[\u4e00-\u9fff]")
_BYLINE_LINES, _LONGEST_BYLINE, _LONGEST_FOOTER = 8, 100, 30


class Page(NamedTuple):
    """What a page says of its article. `published` is the time as it is printed there."""

    title: str = ""
    text: str = ""
    published: str = ""
    source: str = ""
    url: str = ""


def _headline(titles: list[str], lines: list[str], tree: Any) -> str:
    """The visible line that the page's title starts with, since a title often ends with the site's name."""
    titles = [" ".join(title.split()) for title in titles if title.strip()]
    headings = [" ".join(heading.text_content().split()) for heading in tree.iter("h1")]
    for title in titles:
        shown = [line for line in lines if 3 * len(line) > len(title) and title.startswith(line)]
        shown = shown or [
            heading for heading in headings if 2 * len(heading) > len(title) and heading in title
        ]
        if shown:
            return max(shown, key=len)
    parts = _TITLE_SEPARATOR.split(titles[0]) if titles else []
    longest = max(parts, key=len, default="")
    heading = max(headings, key=len, default="")
    return heading if len(heading) >= 2 * len(longest) else longest


def _bylines(headline: str, lines: list[str]) -> Iterator[str]:
    """The short lines between the headline and the first sentence, where the time and the outlet stand."""
    for start in (index for index, line in enumerate(lines, 1) if headline and line.endswith(headline)):
        for line in lines[start : start + _BYLINE_LINES]:
            if len(line) > _LONGEST_BYLINE or "。" in line or (len(line) > 45 and is_sentence(line)):
                break
            yield line


def _best_time(candidates: list[str]) -> str:
    """The first candidate that is a date, or a later one that adds the time of day to it."""
    zone, day = ZoneInfo("UTC"), 86_400_000_000
    times = [(text, time) for text in candidates if (time := parse_time(text, zone)) is not None]
    if not times:
        return ""
    first, start = times[0]
    return first if start % day else next((text for text, time in times if 0 < time - start < day), first)


def _main_lines(tree: Any, is_chinese: bool) -> list[str]:
    """The text without menus and comments. trafilatura's own rules suit Western pages, but on Chinese ones
    they often keep the menus or miss the article, which its Readability scorer does not."""
    from trafilatura import extract
    from trafilatura.readability_lxml import Document

    from ldatransforms.articles.formats.html import parse_html, text_lines

    for aside in tree.xpath(_ASIDES):
        if aside.getparent() is not None and aside.tag != "body" and aside.find(".//h1") is None:
            aside.drop_tree()
    if is_chinese:
        return text_lines(parse_html(Document(tree, min_text_length=12).summary()))
    return (extract(tree, include_comments=False, favor_precision=True) or "").splitlines()


def _own_text(lines: list[str], headline: str, bylines: list[str]) -> str:
    """The lines from below the headline and its bylines to the last sentence."""
    first = next((index for index, line in enumerate(lines) if is_sentence(line) and line != headline), 0)
    heads = [index for index, line in enumerate(lines[:first], 1) if headline and line.endswith(headline)]
    lines = lines[heads[-1] if heads else 0 :]
    while lines and lines[0] in bylines and not is_sentence(lines[0]):
        del lines[0]
    while lines and len(lines[-1]) < _LONGEST_FOOTER and not is_sentence(lines[-1]):
        del lines[-1]
    return "\n".join(lines)


def read_page(html: str) -> Page:
    """The article of a page. A page with no time and no sentence, such as a list of links, has none."""
    from ldatransforms.articles.formats.html import parse_html, text_lines

    tree = parse_html(html)
    lines, title = text_lines(tree), tree.findtext(".//title") or ""
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): tag.get(
            "content"
        ).strip()
        for tag in reversed(tree.xpath("//meta[@content]"))
    }
    headline = _headline([meta.get("og:title", ""), meta.get("articletitle", ""), title], lines, tree)
    bylines = list(_bylines(headline, lines))
    stated = [
        *(meta[name] for name in meta if _PUBLISHED_NAME.search(name)),
        *_LINKED_DATA_TIME.findall(html),
    ]
    shown = [
        *tree.xpath("//*[@itemprop='datePublished' or @pubdate]/@datetime"),
        *bylines,
        *(tree.xpath("//article//time/@datetime") or tree.xpath("//time/@datetime"))[:1],
        *(
            found[1]
            for line in lines
            if len(line) < _LONGEST_BYLINE and (found := _LABELLED_TIME.search(line))
        ),
    ]
    updated = [meta[name] for name in meta if re.search("update|modified", name)]
    published = _best_time([*stated, *shown, *_SCRIPT_TIME.findall(html)[:1], *updated])

    site = _TITLE_SEPARATOR.split(title.strip().removeprefix(headline))[1:][-1:]
    named = [meta.get(name) for name in ("og:site_name", "mediaid", "contentsource", "source", "sitename")]
    sources = [*_LABELLED_SOURCE.findall(" ".join(bylines)), *named, *site]
    urls = [
        *tree.xpath("//link[@rel='canonical']/@href"),
        meta.get("og:url", ""),
        *_SAVED_FROM.findall(html[:2000]),
    ]
    url = next((url.strip() for url in urls if url.strip().startswith(("http", "//"))), "")

    is_chinese = bool(_HAN.search(headline or "".join(lines)[:500]))
    try:
        text = _own_text(_main_lines(tree, is_chinese), headline, bylines)
    except (ValueError, RecursionError):  # markup that lxml cannot rearrange must not end the run
        return Page()
    if not (stated and published) and not re.search(r"[。.!?！？]", text):
        return Page()
    return Page(headline, text, str(published), next(filter(None, sources), ""), str(url))


def read_pages(pages: list[str], threads: int | None) -> list[Page]:
    """`read_page` of each. The work holds the GIL, so once there is much of it, processes share it."""
    global _pages_read
    _pages_read += len(pages)
    # A daemon, such as a Dask worker, may not start processes.
    alone = threads == 1 or multiprocessing.current_process().daemon
    if alone or len(pages) < 4 or _pages_read < _PAGES_BEFORE_WORKERS:
        return list(map(read_page, pages))
    from joblib import Parallel, delayed

    return list(Parallel(n_jobs=threads or -1)(map(delayed(read_page), pages)))
