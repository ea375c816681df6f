"""Who published an article."""

import pyarrow as pa
import pyarrow.compute as pc

_HOST = r"^(?:[A-Za-z]+:)?//(?:www\.)?(?P<host>[^/:?#]+)"


def publishers(articles: pa.Table) -> pa.StringArray:
    """Each article's `source`, or else the host of its `url`, or else the empty string."""
    sources = articles["source"].combine_chunks().fill_null("")
    if articles["url"].null_count == len(articles):
        return sources
    hosts = pc.struct_field(pc.extract_regex(articles["url"].combine_chunks(), _HOST), "host")
    return pc.if_else(pc.equal(sources, ""), pc.utf8_lower(hosts).fill_null(""), sources)
