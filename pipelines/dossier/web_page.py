"""A dossier as one HTML file with no scripts, which prints as it shows."""

from collections.abc import Sequence
from importlib import resources

import jinja2

from pipelines.dossier.blocks import Block
from pipelines.outputs import HTML_MARK


def write(blocks: Sequence[Block], language: str) -> bytes:
    """The whole file. The template escapes all text."""
    source = resources.files(__package__).joinpath("dossier.html.j2").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    kinds = [type(block).__name__ for block in blocks]
    page = environment.from_string(source).render(
        blocks=list(zip(kinds, blocks, strict=True)), language=language, mark=HTML_MARK
    )
    return page.encode()
