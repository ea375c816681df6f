"""WARC files, in which crawlers keep the answers to their requests."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from warcio.archiveiterator import WARCIterator
from warcio.bufferedreaders import BufferedReader

from ldatransforms.articles import limits
from ldatransforms.articles.records import Record
from ldatransforms.errors import UserError

if TYPE_CHECKING:
    from ldatransforms.articles.source import Source

CUT_PAGE = "the page is cut short or damaged"
_ARROW_CODECS = {"br": "brotli", "zstd": "zstd"}


def _content_type(entry: Any) -> str:
    if entry.http_headers is None:
        return str(entry.content_type or "")
    return str(entry.http_headers.get_header("Content-Type") or "html")


def _is_page(entry: Any) -> bool:
    """Whether an entry is a page that was fetched, or the text of one, as in Common Crawl's WET files."""
    if entry.rec_type == "conversion":
        return _content_type(entry).startswith("text/plain")
    is_found = entry.http_headers is None or entry.http_headers.get_statuscode() == "200"
    return is_found and "html" in _content_type(entry).lower()


def _body(entry: Any) -> bytes | None:
    """A page's bytes, up to the size limit, or None if they cannot be decompressed."""
    longest = 4 * limits.MAX_RECORD_CHARACTERS + 4
    body: bytes = entry.content_stream().read(longest)
    coding = entry.http_headers and (entry.http_headers.get_header("Content-Encoding") or "").lower()
    if coding in _ARROW_CODECS.keys() - BufferedReader.get_supported_decompressors():
        try:
            body = pa.CompressedInputStream(pa.BufferReader(body), _ARROW_CODECS[coding]).read(longest)
        except OSError:
            return None
    return body


def _is_whole(entry: Any) -> bool:
    """Whether the file has as many bytes as the entry's header promises."""
    while entry.raw_stream.read(1 << 20):
        pass
    return getattr(entry.raw_stream, "limit", None) == 0


def read_warc(source: "Source") -> Iterator[Record]:
    """A record for each page that was fetched. Pictures, redirects and error pages are counted as skipped."""
    with source.stream() as stream:
        try:
            entries = WARCIterator(stream)
            for number, entry in enumerate(entries, 1):
                url = (entry.rec_headers.get_header("WARC-Target-URI") or "").strip("<>")
                fetched = entry.rec_type in ("response", "resource", "conversion")
                if fetched and _is_page(entry):
                    page, origin = source.decode((body := _body(entry)) or b"", _content_type(entry))
                    values = {
                        "url": url,
                        "text": page,
                        "crawl_time": entry.rec_headers.get_header("WARC-Date"),
                    }
                    if entry.rec_type == "conversion":
                        values["title"], _, values["text"] = page.partition("\n")
                    reason = "" if body is not None and _is_whole(entry) else CUT_PAGE
                    yield Record(origin, f"record {number}", page, values, reason)
                else:
                    source.skipped += [f"{source.name}, {url}"] if fetched else []
                    source.damaged |= not _is_whole(entry)
            # warcio takes a cut between an entry's two headers for the end of the file.
            source.damaged |= entries.offset < stream.tell()
        except (UserError, OSError):
            raise
        except Exception:  # on a damaged header, warcio raises whatever its parsing runs into
            source.damaged = True
