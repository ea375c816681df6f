"""The page: one file that holds its style and scripts, and in report.html its data too."""

import base64
import hashlib
import tomllib
from collections.abc import Sequence
from functools import cache, partial
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from ldatransforms.kernels.together import side_by_side
from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.text.patterns import simplified_codes
from pipelines.report.content import PageContent
from pipelines.report.packing import pack
from pipelines.report.wording import Wording, all_labels, language_of

if TYPE_CHECKING:
    from jinja2 import Template

MAX_ARTICLES = 60_000
MAX_DATA_BYTES = 6_750_000  # 9 MB in base64

# The scripts run as one module: the frame, the views, one of the two backends, and last frame/app.js.
_SCRIPTS = {
    "frame": ("dom", "unpack", "format", "text", "address", "place", "charts", "controls"),
    "views": ("stories", "sidebar", "search", "clients", "story", "timeline", "reports", "topics", "account"),
    "offline": ("index", "naming", "rising", "briefing", "search", "front", "story", "backend"),
    "served": ("backend", "dialogs", "live", "editing"),
}
_STORIES_WITHOUT_SCRIPT = 20
_DATA_TAG = b'<script id="data" type="application/octet-stream">'


def render_page(briefing: Briefing, language: str | None = None, notices: Sequence[str] = ()) -> bytes:
    """report.html, opening on the briefing's window. It stays under 10 MB by listing fewer articles."""
    results = briefing.index.results
    source, language = side_by_side(
        lambda: PageContent(briefing), lambda: language or language_of(results), threads=results.threads
    )
    source.overview["notices"] = notices
    most = len(briefing.index)
    if most > MAX_ARTICLES:
        most = min(MAX_ARTICLES, int(MAX_DATA_BYTES / source.bytes_per_article()))
    while True:
        content = source.listed(most)
        # Compressing leaves the GIL free, so the template is compiled meanwhile.
        packed, _ = side_by_side(
            partial(pack, content | _words(language)), _template, threads=results.threads
        )
        if len(packed) <= MAX_DATA_BYTES or most <= 1:
            break
        most = max(1, int(0.9 * most * MAX_DATA_BYTES / len(packed)))

    opening = source.periods[source.overview["opening"]]
    top = opening.story_table(opening.ranked()[:_STORIES_WITHOUT_SCRIPT])[0].select(["headline", "articles"])
    return _page("offline", source.overview["title"], language, packed, top.to_pylist())


def render_served_page(title: str, language: str) -> bytes:
    """The same page without data, which it fetches from the server's routes instead."""
    return _page("served", title, language, pack(_words(language)), [])


def _page(backend: str, title: str, language: str, packed: bytes, top: list[dict[str, Any]]) -> bytes:
    script = script_of([*script_names(backend), "frame/app"])
    page = _template().render(
        language=language,
        words=Wording(language),
        title=title,
        is_served=backend == "served",
        style=_asset("assets/style.css"),
        scripts=[_asset("vendor/chart.umd.min.js"), script],
        top=top,
    )
    # Megabytes of data would be copied several times on their way through the template.
    before, _, after = page.encode(errors="replace").partition(_DATA_TAG)
    return b"".join([before, _DATA_TAG, base64.b64encode(packed), after])


def script_names(backend: str) -> list[str]:
    """The scripts of the "offline" or the "served" page, in order, without the one that starts it."""
    return [f"{folder}/{name}" for folder in ("frame", "views", backend) for name in _SCRIPTS[folder]]


def script_of(names: Sequence[str]) -> str:
    """The named scripts as one."""
    return "\n".join(_asset(f"assets/{name}.js") for name in names)


@cache
def page_labels() -> dict[str, dict[str, Any]]:
    """By language and name: the labels of the terminal, and the page's own."""
    own = tomllib.loads(_asset("assets/labels.toml"))
    return {
        language: shared | {name: both[language] for name, both in own.items()}
        for language, shared in all_labels().items()
    }


@cache
def _words(language: str) -> dict[str, Any]:
    """The labels, and the simplified form of each traditional character, so that a search finds either."""
    codes = simplified_codes()
    traditional = np.flatnonzero(codes != np.arange(len(codes)))
    return {
        "language": language,
        "labels": page_labels(),
        "translations": tomllib.loads(_asset("assets/translations.toml")),
        "characters": dict(
            zip(map(chr, traditional.tolist()), map(chr, codes[traditional].tolist()), strict=True)
        ),
    }


@cache
def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


@cache
def _template() -> "Template":
    import jinja2  # here, so that it loads while the page's data is compressed

    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["digest"] = _digest
    return environment.from_string(_asset("assets/page.html.j2"))


def _digest(source: str) -> str:
    """The hash by which a content security policy allows one script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
