"""Who published an article."""

import pyarrow as pa
import pyarrow.compute as pc

_HOST = r"^(?:[A-Za-z]+:)?//(?:www\.)?(?P<host>[^/:?#]+)"


def publishers(articles: pa.Table | pa.RecordBatch) -> pa.StringArray:
    """Each article's `source`, or else the host of its `url`, or else the empty string."""
    columns = pa.table(articles.select(["source", "url"]))
    sources, urls = columns["source"].combine_chunks().fill_null(""), columns["url"].combine_chunks()
    if urls.null_count == len(articles):
        return sources
    hosts = pc.struct_field(pc.extract_regex(pc.if_else(pc.equal(sources, ""), urls, None), _HOST), "host")
    return pc.if_else(pc.equal(sources, ""), pc.utf8_lower(hosts).fill_null(""), sources)
