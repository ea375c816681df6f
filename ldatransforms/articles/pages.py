"""The article in a whole web page: its title, time, outlet, address and own text."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from ldatransforms.articles.dates import parse_time
from ldatransforms.articles.processes import has_workers, map_processes
from ldatransforms.articles.prose import is_sentence
from ldatransforms.articles.values import valid_text

# For both `re` and RE2. A fragment that a parser has wrapped in <html><body> is not a whole page.
WHOLE_PAGE = (
    r"(?is)^\s*(?:(?:<\?xml[^>]*>|<!--(?:[^-]|-[^-])*-->|<script(?:[^<]|<[^/])*</script>)\s*)*"
    r"<(?:!doctype html|html|head|meta|body)[\s>].*?</?(?:head|title|h1|nav)[\s>]"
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
_LINKED_DATA = "//script[@type='application/ld+json']/text()"
_SCRIPT_TIME = re.compile(r"""(?:pub(?:lish)?_?(?:[Tt]ime|[Dd]ate)|var ct)["']?\s*[:=]\s*["']([^"']+)""")
_LABELLED_TIME = re.compile(
    r"(?:[发發][布佈表稿](?:时间|時間|日期)|Published(?: on)?|Posted(?: on)?)\s*[:：]?\s*(.+)"
)
_LABELLED_SOURCE = re.compile(
    r"[来來]源于?\s*[:：]\s*(.+?)(?=[\s|｜【]|作者|责任|[编編][辑輯]|[发發][布佈]|[时時][间間]|[浏瀏][览覽]|字[号體体]|20\d\d|$)"
)
_SAVED_FROM = re.compile(r"saved from url=\(\d+\)(http\S+)")
_ASIDES = "//nav | //aside | //footer | //*[starts-with(@class, 'comment') or starts-with(@id, 'comment')]"
_SITE_NAME = re.compile(r".{0,14}(?:[网網]站?|人民政府|[日晚时時][报報])")
_UPDATE = re.compile(r"(?i)\W*(?:(?:last )?(?:updated|modified)|(?:最后|最後)?更新)")
# Above the headline, a date beside one of these is the day on which the page was saved.
_TODAY = re.compile(r"(?i)今天|今日|星期|[农農][历曆]|today")
_HAN = re.compile("[\u4e00-\u9fff]")
_LINES_ABOVE, _BYLINE_LINES, _LONGEST_BYLINE, _LONGEST_FOOTER = 3, 8, 100, 30


class Page(NamedTuple):
    """What a page says of its article. `published` is the time as it is printed there."""

    title: str = ""
    text: str = ""
    published: str = ""
    source: str = ""
    url: str = ""


def _headline(titles: list[str], lines: list[str], tree: Any) -> str:
    """The visible line that best matches the page's title, which often has the site's name in it too."""
    titles = [" ".join(title.split()) for title in titles if title.strip()]
    headings = {" ".join(each.text_content().split()): each.tag for each in tree.iter("h1", "h2", "h3")}
    for title in titles:
        merits = {
            line: len(line) * (2 if title.startswith(line) else 1) * (1.5 if line in headings else 1)
            for line in (*lines, *headings)
            if 3 * len(line) > len(title) and line in title and not _SITE_NAME.fullmatch(line)
        }
        best = max(merits, key=merits.__getitem__, default="")
        if best and (2 * merits[best] > len(title) or _is_dated(best, lines)):
            return best
    longest = max(_TITLE_SEPARATOR.split(titles[0]) if titles else [], key=len, default="")
    if _SITE_NAME.fullmatch(longest):  # some sites give every page the same title
        dated = (line for line in headings if _is_dated(line, lines))
        return next((line for line in dated if not _SITE_NAME.fullmatch(line)), longest)
    heading = max((line for line, tag in headings.items() if tag == "h1"), key=len, default="")
    return heading if len(heading) >= 2 * len(longest) else longest


def _bylines(headline: str, lines: list[str]) -> Iterator[str]:
    """The short lines between the headline and the first sentence, where the time and the outlet stand."""
    for start in (index for index, line in enumerate(lines, 1) if headline and line.endswith(headline)):
        for line in lines[start : start + _BYLINE_LINES]:
            if len(line) > _LONGEST_BYLINE or "。" in line or (len(line) > 45 and is_sentence(line)):
                break
            yield line


def _is_dated(line: str, lines: list[str]) -> bool:
    """Whether a date stands just below a line, as it does below a headline."""
    return bool(_best_time(list(_bylines(line, lines))[:2]))


def _best_time(candidates: list[str]) -> str:
    """The first candidate that is a date, or a later one that adds the time of day to it."""
    day = 86_400_000_000
    times = [(text, time) for text in candidates if (time := parse_time(text)) is not None]
    if not times:
        return ""
    first, start = times[0]
    return first if start % day else next((text for text, time in times if 0 < time - start < day), first)


def _linked(tree: Any, key: str) -> list[str]:
    """The texts that the page's JSON-LD gives for `key`. It is often not valid JSON as a whole."""
    pattern = rf'"{key}"\s*:\s*("(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-fA-F]{{4}})*+")'
    return [json.loads(text, strict=False) for text in re.findall(pattern, "".join(tree.xpath(_LINKED_DATA)))]


def _drop_asides(tree: Any, headline: str) -> None:
    """Remove menus and comments, but not an element that only has such a name and holds the article."""
    from ldatransforms.articles.formats.html import text_lines

    for aside in tree.xpath(_ASIDES):
        holds_article = aside.tag == "body" or aside.find(".//h1") is not None
        if not holds_article and aside.tag not in ("nav", "aside", "footer"):
            holds_article = "commentar" in str(aside.values()) or headline in text_lines(aside)
        if holds_article:
            aside.attrib.clear()  # or the extractors would drop it for its name
        elif aside.getparent() is not None:
            aside.drop_tree()


def _main_lines(tree: Any, is_chinese: bool) -> list[str]:
    """The article's part of the page.

    trafilatura's own rules suit Western pages. On Chinese ones they often keep the menus or miss the
    article, which its Readability scorer does not.
    """
    from trafilatura import extract
    from trafilatura.readability_lxml import Document

    from ldatransforms.articles.formats.html import parse_html, text_lines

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


def _shown_times(tree: Any, headline: str, lines: list[str], bylines: list[str]) -> list[str]:
    """What the reader sees that may be the time of publishing, the likeliest first."""
    short = [line for line in lines if len(line) < _LONGEST_BYLINE]
    above = lines[: lines.index(headline)][-_LINES_ABOVE:] if headline in lines else []
    # A time in a list or a link belongs to another article.
    own = "time[not(ancestor::a or ancestor::li[.//a])]/@datetime"
    return [
        *tree.xpath("//*[@itemprop='datePublished' or @pubdate]/@datetime"),
        *(line for line in bylines if not _UPDATE.match(line)),
        *(tree.xpath(f"//article//{own}") or tree.xpath(f"//{own}"))[:1],
        *(found[1] for found in map(_LABELLED_TIME.search, short) if found),
        *(line for line in reversed(above) if line in short and not _TODAY.search(line)),
    ]


def _source(tree: Any, meta: dict[str, str], headline: str, bylines: list[str]) -> str:
    """The outlet that the byline credits, or else the WeChat account, or else the site."""
    title = (tree.findtext(".//title") or "").strip()
    sources = [
        *_LABELLED_SOURCE.findall(" ".join(bylines)),
        tree.xpath("normalize-space(//*[@id='js_name'])"),
        *(meta.get(name) for name in ("og:site_name", "mediaid", "contentsource", "source", "sitename")),
        *(part for part in _TITLE_SEPARATOR.split(title)[1:][-1:] if part not in headline),
    ]
    return str(next(filter(None, sources), ""))


def _address(tree: Any, meta: dict[str, str], html: str) -> str:
    urls = [*tree.xpath("//link[@rel='canonical']/@href"), meta.get("og:url", "")]
    urls += _SAVED_FROM.findall(html[:2000])
    return next((str(url).strip() for url in urls if url.strip().startswith(("http", "//"))), "")


def read_page(html: str) -> Page:
    """The article of a page. A list of links, or a site's front page, has none."""
    from ldatransforms.articles.formats.html import parse_html, text_lines

    tree = parse_html(html)
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): content.strip()
        for tag in reversed(tree.xpath("//meta[@content]"))
        if (content := tag.get("content"))
    }
    lines, titles = text_lines(tree), [meta.get("og:title", ""), meta.get("articletitle", "")]
    headline = _headline([*titles, tree.findtext(".//title") or ""], lines, tree)
    bylines, bodies = list(_bylines(headline, lines)), _linked(tree, "articleBody")
    stated = [meta[name] for name in meta if _PUBLISHED_NAME.search(name)]
    stated += _linked(tree, "(?:datePublished|pubDate)")
    updated = [meta[name] for name in meta if re.search("update|modified", name)] + bylines
    source, url = _source(tree, meta, headline, bylines), _address(tree, meta, html)
    try:
        _drop_asides(tree, headline)
        shown = _shown_times(tree, headline, lines, bylines)
        is_chinese = bool(_HAN.search(headline or "".join(lines)[:500]))
        text = _own_text(_main_lines(tree, is_chinese), headline, bylines)
    except (ValueError, RecursionError):  # markup that lxml cannot rearrange must not end the run
        return Page()
    # A page that its scripts draw may still have its text in its metadata.
    text = text or valid_text(next(iter(bodies), ""))
    published = _best_time([*stated, *shown, *_SCRIPT_TIME.findall(html)[:1], *updated])
    is_front_page = not published and _SITE_NAME.fullmatch(headline)
    if is_front_page or not ((stated and published) or re.search(r"[。.!?！？]", text)):
        return Page()
    return Page(headline, text, valid_text(str(published)), source, url)


def read_pages(pages: list[str], threads: int | None) -> list[Page]:
    """`read_page` of each. The work holds the GIL, so once there is much of it, processes share it."""
    global _pages_read
    _pages_read += len(pages)
    if not has_workers(threads) or len(pages) < 4 or _pages_read < _PAGES_BEFORE_WORKERS:
        return list(map(read_page, pages))
    return map_processes(read_page, pages, threads)
