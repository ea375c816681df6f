"""A story's dossier as a Markdown, HTML or Word file."""

from importlib import import_module
from typing import Any

FORMATS = {"md": "markdown", "html": "web_page", "docx": "word"}


def render(record: dict[str, Any], form: str, language: str) -> bytes:
    """The file for what `results.dossier` gave, in one of the `FORMATS`, labelled in "en" or "zh"."""
    from pipelines.dossier.layout import lay_out
    from pipelines.report.wording import Wording

    writer = import_module(f"{__name__}.{FORMATS[form]}")
    return bytes(writer.write(lay_out(record, Wording(language)), language))
