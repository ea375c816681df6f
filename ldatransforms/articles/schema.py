"""The columns of articles as they are read, and of the records that could not be read."""

import pyarrow as pa

REJECTED_SCHEMA = pa.schema(
    [("input", pa.string()), ("place", pa.string()), ("reason", pa.string()), ("raw", pa.large_binary())]
)


def article_schema(timezone: str = "Asia/Shanghai") -> pa.Schema:
    """The columns that every batch of articles starts with. The input's other columns follow them.

    `key` is a hash of id, title and text. `content_hash` covers title and text alone, and orders articles
    of equal time. `title` and `text` are as they came, and empty rather than null. `extra` is a JSON object
    of the values that have no column of their own.
    """
    return pa.schema(
        [
            ("key", pa.string()),
            ("id", pa.string()),
            ("title", pa.string()),
            ("text", pa.string()),
            ("published", pa.timestamp("us", timezone)),
            ("source", pa.string()),
            ("url", pa.string()),
            ("extra", pa.string()),
            ("content_hash", pa.int64()),
        ]
    )
