"""report.html: one file that holds its data, style and scripts, and may load nothing else."""

import base64
import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import resources

import jinja2
from isal import isal_zlib

from ldatransforms.results.briefing.briefing import Briefing
from ldatransforms.results.briefing.window import DAY
from ldatransforms.text.segmenting.traditional import AMBIGUOUS, simplified_characters
from pipelines.report.content import Columns, PageContent, periods_of
from pipelines.report.wording import Wording, all_labels, language_of

MAX_ARTICLES = 60_000
MAX_DATA_BYTES = 6_750_000  # 9 MB in base64

# They run as one module, in this order.
_SCRIPTS = ("dom", "format", "data", "query", "charts", "controls")
_SCRIPTS_OF_VIEWS = ("stories", "story", "topics", "account", "app")
_WITHOUT_SCRIPT = 20


def render_page(briefing: Briefing, language: str | None = None, notices: Sequence[str] = ()) -> bytes:
    """The page, opening on the briefing's window. It stays under 10 MB by listing fewer articles."""
    language = language or language_of(briefing.index.results)
    periods = periods_of(briefing)
    opening = _opening(periods, briefing)
    extras: Columns = {"language": language, "labels": all_labels(), "notices": notices, "opening": opening}
    extras["characters"] = _characters()
    most = min(MAX_ARTICLES, len(briefing.index))
    source = PageContent(periods)
    while len(packed := _packed(content := source.listed(most) | extras)) > MAX_DATA_BYTES and most > 1:
        most = max(1, int(0.9 * most * MAX_DATA_BYTES / len(packed)))

    stories = next(period["stories"] for period in content["periods"] if period["name"] == opening)
    script = "\n".join(_asset(f"assets/{name}.js") for name in _SCRIPTS + _SCRIPTS_OF_VIEWS)
    page = _template().render(
        language=language,
        words=Wording(language),
        title=content["title"],
        style=_asset("assets/style.css"),
        scripts=[_asset("vendor/chart.umd.min.js"), script],
        data=base64.b64encode(packed).decode(),
        top=list(zip(stories["headline"][:_WITHOUT_SCRIPT], stories["articles"], strict=False)),
    )
    return page.encode()


def _packed(content: Columns) -> bytes:
    compressor = isal_zlib.compressobj(2)
    return b"".join([*(compressor.compress(piece.encode()) for piece in _json(content)), compressor.flush()])


def _json(value: object) -> Iterator[str]:
    """A column at a time, since the whole as one string would take more memory than the data does."""
    if not isinstance(value, dict) or not value:
        yield json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        return
    for place, (name, inner) in enumerate(value.items()):
        yield f"{',' if place else '{'}{json.dumps(str(name))}:"
        yield from _json(inner)
    yield "}"


def _opening(periods: dict[str, Briefing], asked: Briefing) -> str:
    """What was asked for; or the last day, if the collection reaches up to today."""
    window = asked.window
    if window.since is not None:
        return next(iter(periods))
    is_live = window.as_of is None and window.end is not None and time.time() - window.end < 2 * DAY
    return "day" if is_live and "day" in periods else "all"


@cache
def _characters() -> dict[str, str]:
    """Traditional characters and, place by place, their simplified forms, so that search finds either."""
    pairs = simplified_characters() | AMBIGUOUS
    return {"traditional": "".join(pairs), "simplified": "".join(pairs.values())}


@cache
def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["digest"] = _digest
    return environment.from_string(_asset("assets/page.html.j2"))


def _digest(source: str) -> str:
    """How a content security policy names the one script or style that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
