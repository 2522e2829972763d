"""The HTML pages, and which one answers each request from a browser.

A post that runs a tool is redirected to the page of its result, so that reloading that page or
going back to it posts nothing. A post that runs nothing gets its form back at once.
"""

import json
import re
import secrets
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from standard_tool._fields import Field
from standard_tool._json import encode
from standard_tool.integrations.http._forms._entries import MAX_ENTRIES, Entries, read_entries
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
from standard_tool.integrations.http._site import Answer, Site, mount_path, tool_path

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


class Forms:
    """The pages of one app."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._runs = Runs()

    async def index(self, request: Request) -> Response:
        return page(request, "index.html", tools=self._site.tools.values(), error=None)

    async def get(self, request: Request, name: str) -> Response:
        """A tool's form; or with `run`, its result; or with `media` too, one of its media."""
        if name not in self._site.tools:
            error = self._site.unknown(name).text
            return page(request, "index.html", 404, tools=self._site.tools.values(), error=error)
        id = request.query_params.get("run")
        unseen = self._runs.unseen((name, browser_of(request)))
        # A reload abandons the post that was waiting, and asks for the page that it was sent from.
        is_reload = request.headers.get("cache-control") in ("max-age=0", "no-cache")
        if is_reload and unseen and id not in unseen and "repeat" not in request.query_params:
            return _to_run(request, name, unseen[-1])
        if id is None:
            return self._form_page(request, name, self._form(name))
        # A result is no more public than the call that made it.
        await self._site.context_for(request)
        if self._decision_id(id) in self._runs:
            id = self._decision_id(id)
        if id in unseen and self._runs.is_running(id):
            response = page(request, "running.html", tool=self._site.tools[name])
            response.headers.update({"Refresh": "1", "Cache-Control": "no-store"})
            return response
        if not (run := await self._visible_run(request, name, id)):
            return self._gone(request, name)
        if (number := request.query_params.get("media")) is None:
            self._runs.mark_seen(id)
            return self._run_page(request, id, run)
        media = {str(i): each for i, each in enumerate(run.answer.media)}
        return download(media[number]) if number in media else self._gone(request, name)

    async def post(self, request: Request, name: str, context: Any) -> Response:
        """A form that was sent, or the answer to a question about approval."""
        entries = await read_entries(request.stream(), self._site.max_bytes(name))
        if id := entries.text("..run"):
            is_approved = entries.text("..approve") == "yes"
            return await self._decide(request, name, id, context, is_approved=is_approved)
        if not (token := entries.text("..token")):
            return Answer("foreign_form", _USE_JSON).as_json()
        form = self._form(name, entries)
        if entries.is_cut:
            return self._form_page(request, name, form, 413)
        if form.is_edit:
            return self._form_page(request, name, form, token=token)
        if form.find_errors():
            return self._form_page(request, name, form, 422)
        return await self._run(request, name, form, context, token)

    async def _run(
        self, request: Request, name: str, form: Form, context: Any, token: str
    ) -> Response:
        arguments, browser = encode(form.arguments).decode(), browser_of(request)

        async def start() -> Run:
            answer = await self._site.call(name, arguments, context)
            waiting = arguments if answer.kind == "needs_approval" else ""
            return Run(name, browser, form.entries_to_keep, answer, waiting)

        # With the arguments in the id, going back and changing an entry makes a new call.
        id = self._runs.id_of(name, token, browser, arguments)
        return await self._once(request, name, id, start)

    async def _decide(
        self, request: Request, name: str, id: str, context: Any, *, is_approved: bool
    ) -> Response:
        """The arguments are the ones that were asked about. Nothing in this post can alter them."""
        asked = await self._visible_run(request, name, id)
        if not asked or not asked.arguments:
            return self._gone(request, name)

        async def start() -> Run:
            answer = Answer("declined")
            if is_approved:
                answer = await self._site.call(name, asked.arguments, context, approved=True)
            return Run(name, asked.browser, asked.entries, answer)

        return await self._once(request, name, self._decision_id(id), start)

    async def _once(self, request: Request, name: str, id: str, start: Start) -> Response:
        """Start a run unless it has been started, and send the browser to its result."""
        repeat = f"&repeat={secrets.token_hex(4)}" if id in self._runs else ""
        run = await self._runs.once(id, (name, browser_of(request)), start)
        if run and run.was_refused:
            return self._run_page(request, id, run)
        return _to_run(request, name, id + repeat)

    def _decision_id(self, id: str) -> str:
        return self._runs.id_of(id, "decision")

    async def _visible_run(self, request: Request, name: str, id: str) -> Run | None:
        run = await self._runs.get(id)
        is_own = run and run.tool == name and run.browser in (None, browser_of(request))
        return run if is_own else None

    def _form(self, name: str, entries: Entries | None = None) -> Form:
        return Form(self._site.schema(name, "input"), entries)

    def _run_page(self, request: Request, id: str, run: Run) -> Response:
        tool, answer = self._site.tools[run.tool], run.answer
        form = self._form(run.tool, run.entries)
        if run.was_refused:
            if answer.kind == "too_large":
                form.point_at_longest()
            else:
                form.place(answer.issues)
            return self._form_page(request, run.tool, form, answer.status)
        if run.arguments:
            arguments = form.arguments_with_defaults
            shown = Layout().of(arguments, form.root.field)
            raw = encode(arguments).decode()
            return page(
                request, "approval.html", tool=tool, answer=answer, id=id, shown=shown, raw=raw
            )
        data = json.loads(answer.text) if answer.kind == "ok" else None
        shown = Layout().of(data, Field.of(self._site.schema(run.tool, "output") or {}))
        # Coming back to this page gives the same token, so its form is not run twice either.
        token = self._runs.id_of(id, "form", request.query_params.get("repeat"))
        outcome = {"answer": answer, "id": id, "shown": shown, "token": token}
        return self._form_page(request, run.tool, form, answer.status, **outcome)

    def _gone(self, request: Request, name: str) -> Response:
        return self._form_page(request, name, self._form(name), 410)

    def _form_page(
        self, request: Request, name: str, form: Form, status: int = 200, **outcome: Any
    ) -> Response:
        unseen = self._runs.unseen((name, browser_of(request)))
        values = {
            "tool": self._site.tools[name],
            "form": form,
            "token": secrets.token_urlsafe(16),
            "unseen": [(id, self._runs.is_running(id)) for id in unseen],
            "http_status": status,
            "max_bytes": self._site.max_bytes(name),
            "is_repeat": "repeat" in request.query_params,
            "answer": None,
        }
        return page(request, "tool.html", status, **values | outcome)


def _to_run(request: Request, name: str, query: str) -> Response:
    return RedirectResponse(f"{mount_path(request)}{tool_path(name)}?run={query}", 303)


def browser_of(request: Request) -> str | None:
    """The random name that an earlier page gave to this browser, unless it refuses cookies."""
    return request.cookies.get(_COOKIE)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    html = _templates.get_template(template).render(base=mount_path(request), **values)
    # Going back to a posted page is a browser's error unless it may keep that page. Results are
    # fetched again, so they stay out of its cache.
    caching = "no-store" if values.get("answer") else "private, no-cache"
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": caching}
    response = HTMLResponse(html.encode(errors="backslashreplace"), status, headers)
    if browser_of(request) is None:
        response.set_cookie(_COOKIE, secrets.token_urlsafe(16), httponly=True)
    return response
