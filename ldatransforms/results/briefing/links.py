"""Which of the articles' addresses may become links."""

import pyarrow as pa
import pyarrow.compute as pc

MAX_LENGTH = 2000  # a little under what Excel opens
_WEB_ADDRESS = r"(?i)^https?://[^\s\pC\pZ/\\][^\pC]*$"


def web_links(urls: pa.ChunkedArray) -> pa.ChunkedArray:
    """Null for all but http and https addresses: any other scheme could run a script or open a file."""
    urls = pc.replace_substring_regex(pc.utf8_trim_whitespace(urls), "^//", "https://")
    is_link = pc.match_substring_regex(urls, _WEB_ADDRESS)
    return pc.if_else(pc.and_(is_link, pc.less_equal(pc.binary_length(urls), MAX_LENGTH)), urls, None)
