"""The page and its JSON routes, which docs/serve.md describes. No route reads a path that a request gives."""

import json
import mimetypes
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ldatransforms.errors import UserError
from ldatransforms.results.briefing.digest import digest
from ldatransforms.results.dossier.dossier import dossier
from ldatransforms.results.found import search
from ldatransforms.store.temporary import temporary_folder
from pipelines.dossier import render
from pipelines.report.page import render_served_page
from pipelines.report.spreadsheet import write_search
from pipelines.server import changes, front, story
from pipelines.server.live import LiveResult
from pipelines.server.question import NotFound, Question

MAX_BODY_BYTES = 1 << 20
_DOSSIER_FORMS = ("md", "html", "docx")

# Each takes a Question and the parameters in the route's path.
_QUESTIONS: dict[str, Callable[..., Any]] = {
    "stories": front.stories,
    "stories/{story_id:int}": story.story,
    "stories/{story_id:int}/name": story.story_name,
    "articles": front.articles,
    "counts": front.counts,
    "clients": front.clients,
    "topics": lambda question: question.edition.topics[0],
    "run": lambda question: question.edition.account,
    "briefing": lambda question: digest(
        question.briefing,
        question.text("order") or "top",
        question.limit("limit", 20),
        sections=question.text("sections"),
    ),
    "search": lambda question: search(
        question.period,
        question.text("q") or "",
        question.text("by"),
        question.limit("limit", 20),
        question.number("offset") or 0,
    ),
}


def build_app(result: LiveResult) -> Starlette:
    """The application, with no guard: see guard.py."""
    page = render_served_page(result.current().overview["title"], result.language)
    writing = threading.Lock()

    def reading(path: str, answer: Callable[[Request], Any]) -> Route:
        def endpoint(request: Request) -> Response:
            found = answer(request)
            return found if isinstance(found, Response) else _json(found)

        return Route(f"/api/{path}", endpoint)

    def asking(path: str, answer: Callable[..., Any]) -> Route:
        return reading(
            path,
            lambda request: answer(Question(result.current(), request.query_params), **request.path_params),
        )

    def changing(path: str, method: str, change: Callable[[LiveResult, dict[str, Any]], Any]) -> Route:
        def one_at_a_time(body: dict[str, Any]) -> Response:
            with writing:
                return _json(change(result, body))

        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(one_at_a_time, await _body(request))

        return Route(f"/api/{path}", endpoint, methods=[method])

    def download_dossier(question: Question, story_id: int, form: str) -> Response:
        language = question.text("language") or result.language
        if form not in _DOSSIER_FORMS or language not in ("en", "zh"):
            raise UserError(f"A dossier is {', '.join(_DOSSIER_FORMS)}, and its language is en or zh.")
        question.story(story_id)
        record = dossier(question.edition.briefing(None, question.text("as_of")), story_id)
        return _download(f"story-{story_id}.{form}", render(record, form, language))

    routes = [
        Route("/", lambda _: HTMLResponse(page)),
        reading("version", lambda _: {"version": _overview(result)["version"]}),
        reading("overview", lambda _: _overview(result)),
        *(asking(path, answer) for path, answer in _QUESTIONS.items()),
        asking("search.xlsx", _download_search),
        asking("stories/{story_id:int}/dossier.{form}", download_dossier),
        reading("edits", lambda _: changes.list_edits(result)),
        changing("edits", "POST", changes.make_edit),
        reading("watchlist", lambda _: changes.read_watchlist_text(result)),
        changing("watchlist", "PUT", changes.write_watchlist_text),
    ]
    return Starlette(
        routes=routes, exception_handlers=dict.fromkeys((UserError, OSError, HTTPException), _refusal)
    )


def _overview(result: LiveResult) -> dict[str, Any]:
    """If the folder can no longer be read, the last edition is still shown, with a notice of why."""
    edition, fault = result.current(), result.fault
    notices = [*edition.notices, *([fault] if fault else [])]
    return edition.overview | {"version": edition.version + ("-stale" if fault else ""), "notices": notices}


def _download_search(question: Question) -> Response:
    with temporary_folder() as folder:
        path = Path(folder, "search.xlsx")
        write_search(path, question.briefing, question.query or "", question.text("by"))
        return _download(path.name, path.read_bytes())


def _download(name: str, content: bytes) -> Response:
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Response(
        content, media_type=kind, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )


async def _body(request: Request) -> dict[str, Any]:
    """Another site's form cannot send this content type, which is a second guard against it."""
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "Send the body as application/json.")
    data = b""
    async for piece in request.stream():
        if len(data := data + piece) > MAX_BODY_BYTES:
            raise HTTPException(413, f"A body has at most {MAX_BODY_BYTES:,} bytes.")
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise UserError("The body must be a JSON object.")
    return body


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.detail}, error.status_code)
    statuses = {NotFound: 404, changes.Conflict: 409, UserError: 400, OSError: 503}
    return _json(
        {"error": str(error)}, next(code for kind, code in statuses.items() if isinstance(error, kind))
    )


def _json(record: object, status: int = 200) -> Response:
    text = json.dumps(
        record, ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=datetime.isoformat
    )
    return Response(text.encode(errors="replace"), status, media_type="application/json")
