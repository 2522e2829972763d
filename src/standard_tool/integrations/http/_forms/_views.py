"""The HTML pages, and which one answers each request from a browser.

A post that runs a tool is redirected to the page of its result, so that reloading that page or
going back to it posts nothing. A post that runs nothing gets its form back at once.
"""

import json
import re
import secrets
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from standard_tool._fields import Field
from standard_tool._json import encode
from standard_tool._tools import ToolDescription
from standard_tool.integrations.http._forms._entries import MAX_ENTRIES, read_entries
from standard_tool.integrations.http._forms._field import option_label, readable
from standard_tool.integrations.http._forms._form import Form
from standard_tool.integrations.http._forms._results import (
    Layout,
    download,
    has_long_word,
    indented,
    is_image,
    readable_size,
)
from standard_tool.integrations.http._forms._runs import Run, Runs, Start
from standard_tool.integrations.http._forms._wording import (
    default_label,
    rules,
    undescribed_pattern,
)
from standard_tool.integrations.http._site import Answer, ServedTool, mount_path, tool_path

_USE_JSON = (
    "a form is accepted only from its own page; "
    "send the arguments as JSON, with Content-Type: application/json"
)

_PACKAGE = "standard_tool.integrations.http._forms"
_COOKIE = "standard_tool_browser"
_SCRIPT = files(_PACKAGE).joinpath("templates/form.js").read_text("utf-8")
# The pages run our one script and load only their own images, and no other site may frame them.
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; "
    f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'self'"
)

_templates = Environment(
    loader=PackageLoader(_PACKAGE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    script=_SCRIPT,
    max_entries=MAX_ENTRIES,
    tool_path=tool_path,
    is_image=is_image,
    option_label=option_label,
    rules=rules,
    default_label=default_label,
    undescribed_pattern=undescribed_pattern,
)
_templates.tests.update(has_long_word=has_long_word)
_templates.filters.update(
    segment=lambda text: quote(text, safe=""),
    # A docstring's lines end where its editor's did. Those of paragraphs and lists are kept.
    unwrapped=lambda text: re.sub(r"(?<=\S)\n(?![\s*-]|\d+\. )", " ", text),
    readable=readable,
    indented=indented,
    readable_size=readable_size,
)


def index(request: Request, tools: Iterable[ToolDescription], error: str = "") -> Response:
    """The list of tools, which is also the page for a name that none has."""
    return _page(request, "index.html", 404 if error else 200, tools=tools, error=error)


class ToolPages:
    """Answers one request for a tool's form, or for what came of sending it."""

    def __init__(self, request: Request, tool: ServedTool, runs: Runs) -> None:
        self._request = request
        self._tool = tool
        self._runs = runs
        # The random name that an earlier page gave to this browser, unless it refuses cookies.
        self._browser = request.cookies.get(_COOKIE)
        self._owner = tool.name, self._browser

    async def get(self) -> Response:
        """The form; or with `run`, its result; or with `media` too, one of its media."""
        query, unseen = self._request.query_params, self._runs.unseen(self._owner)
        id = query.get("run")
        # A reload abandons the post that was waiting, and asks for the page that it was sent from.
        is_reload = self._request.headers.get("cache-control") in ("max-age=0", "no-cache")
        if is_reload and unseen and id not in unseen and "repeat" not in query:
            return self._redirect(unseen[-1])
        if id is None:
            return self._form_page()
        # A result is no more public than the call that made it.
        await self._tool.context_for(self._request)
        if (decision := self._runs.id_of(id, "decision")) in self._runs:
            id = decision
        if id in unseen and self._runs.is_running(id):
            response = self._page("running.html")
            response.headers.update({"Refresh": "1", "Cache-Control": "no-store"})
            return response
        if not (run := await self._visible_run(id)):
            return self._form_page(410)
        if (number := query.get("media")) is None:
            self._runs.mark_seen(id)
            return self._run_page(id, run)
        media = {str(i): each for i, each in enumerate(run.answer.media)}
        return download(media[number]) if number in media else self._form_page(410)

    async def post(self, context: Any) -> Response:
        """A form that was sent, or the answer to a question about approval."""
        entries = await read_entries(self._request.stream(), self._tool.max_bytes)
        if id := entries.text("..run"):
            return await self._decide(id, context, is_approved=entries.text("..approve") == "yes")
        if not (token := entries.text("..token")):
            return Answer("foreign_form", _USE_JSON).as_json()
        form = Form(self._tool.schema("input"), entries)
        if entries.is_cut:
            return self._form_page(413, form)
        if form.is_edit:
            return self._form_page(200, form, token=token)
        if form.find_errors():
            return self._form_page(422, form)
        arguments = encode(form.arguments).decode()

        async def start() -> Run:
            answer = await self._tool.call(arguments, context)
            waiting = arguments if answer.kind == "needs_approval" else ""
            return Run(self._owner, form.entries_to_keep, answer, waiting)

        # With the arguments in the id, going back and changing an entry makes a new call.
        return await self._once(self._runs.id_of(*self._owner, token, arguments), start)

    async def _decide(self, id: str, context: Any, *, is_approved: bool) -> Response:
        """The arguments are the ones that were asked about. Nothing in this post can alter them."""
        asked = await self._visible_run(id)
        if not asked or not asked.arguments:
            return self._form_page(410)

        async def start() -> Run:
            answer = Answer("declined")
            if is_approved:
                answer = await self._tool.call(asked.arguments, context, approved=True)
            return Run(asked.owner, asked.entries, answer)

        return await self._once(self._runs.id_of(id, "decision"), start)

    async def _once(self, id: str, start: Start) -> Response:
        """Start a run unless it has been started, and send the browser to its result."""
        repeat = f"&repeat={secrets.token_hex(4)}" if id in self._runs else ""
        run = await self._runs.once(id, self._owner, start)
        return self._run_page(id, run) if run and run.was_refused else self._redirect(id + repeat)

    async def _visible_run(self, id: str) -> Run | None:
        run = await self._runs.get(id)
        return run if run and run.owner in (self._owner, (self._tool.name, None)) else None

    def _redirect(self, run: str) -> Response:
        path = mount_path(self._request) + tool_path(self._tool.name)
        return RedirectResponse(f"{path}?run={run}", 303)

    def _run_page(self, id: str, run: Run) -> Response:
        form, answer = Form(self._tool.schema("input"), run.entries), run.answer
        if run.was_refused:
            if answer.kind == "too_large":
                form.point_at_longest()
            else:
                form.place(answer.issues)
            return self._form_page(answer.status, form)
        if run.arguments:
            arguments = form.arguments_to_approve
            shown, raw = Layout().of(arguments, form.root.field), encode(arguments).decode()
            return self._page("approval.html", answer=answer, id=id, shown=shown, raw=raw)
        data = json.loads(answer.text) if answer.kind == "ok" else None
        shown = Layout().of(data, Field.of(self._tool.schema("output") or {}))
        # Coming back to this page gives the same token, so its form is not run twice either.
        token = self._runs.id_of(id, "form", self._request.query_params.get("repeat"))
        return self._form_page(answer.status, form, answer=answer, id=id, shown=shown, token=token)

    def _form_page(self, status: int = 200, form: Form | None = None, **outcome: Any) -> Response:
        values = {
            "form": form or Form(self._tool.schema("input")),
            "token": secrets.token_urlsafe(16),
            "unseen": [(id, self._runs.is_running(id)) for id in self._runs.unseen(self._owner)],
            "http_status": status,
            "max_bytes": self._tool.max_bytes,
            "is_repeat": "repeat" in self._request.query_params,
            "answer": None,
        }
        return self._page("tool.html", status, **values | outcome)

    def _page(self, template: str, status: int = 200, **values: Any) -> Response:
        return _page(self._request, template, status, tool=self._tool.described, **values)


def _page(request: Request, template: str, status: int, **values: Any) -> HTMLResponse:
    html = _templates.get_template(template).render(base=mount_path(request), **values)
    # Going back to a posted page is a browser's error unless it may keep that page. Results are
    # fetched again, so they stay out of its cache.
    caching = "no-store" if values.get("answer") else "private, no-cache"
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": caching}
    response = HTMLResponse(html.encode(errors="backslashreplace"), status, headers)
    if _COOKIE not in request.cookies:
        response.set_cookie(_COOKIE, secrets.token_urlsafe(16), httponly=True)
    return response
