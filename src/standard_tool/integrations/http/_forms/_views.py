"""Which page answers each request from a browser.

A post that runs a tool is redirected to the page of its result, so that reloading that page or
going back to it posts nothing. A post that runs nothing gets its form back at once.
"""

import json
import secrets
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from standard_tool._fields import Field
from standard_tool.integrations.http._answers import Answer, compact_json
from standard_tool.integrations.http._forms._entries import Entries, read_entries
from standard_tool.integrations.http._forms._form import Form
from standard_tool.integrations.http._forms._pages import browser_of, page
from standard_tool.integrations.http._forms._results import Layout, download
from standard_tool.integrations.http._forms._runs import Run, Runs, Start
from standard_tool.integrations.http._site import Site, mount_path, tool_path

_USE_JSON = (
    "a form is accepted only from its own page; "
    "send the arguments as JSON, with Content-Type: application/json"
)


class Forms:
    """The pages of one app."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._runs = Runs()

    async def index(self, request: Request) -> Response:
        return page(request, "index.html", tools=self._site.tools.values(), error=None)

    async def get(self, request: Request, name: str) -> Response:
        """A tool's form; or with `run`, what came of it; or with `media` too, one of its media."""
        if name not in self._site.tools:
            error = self._site.unknown(name).text
            return page(request, "index.html", 404, tools=self._site.tools.values(), error=error)
        if (id := request.query_params.get("run")) is None:
            return self._form_page(request, name, self._form(name))
        # A result is no more public than the call that made it.
        await self._site.context_for(request)
        if self._decision_id(id) in self._runs:
            id = self._decision_id(id)
        if not (run := await self._visible_run(request, name, id)):
            return self._gone(request, name)
        if (number := request.query_params.get("media")) is None:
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
            return self._form_page(request, name, form)
        if form.find_faults():
            return self._form_page(request, name, form, 422)
        return await self._run(request, name, form, context, token)

    async def _run(
        self, request: Request, name: str, form: Form, context: Any, token: str
    ) -> Response:
        arguments, browser = compact_json(form.arguments), browser_of(request)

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
        """Start a run unless it has been started, and send the browser to what came of it."""
        repeat = "&repeat" if id in self._runs else ""
        run = await self._runs.once(id, start)
        if run and run.was_refused:
            return self._run_page(request, id, run)
        return RedirectResponse(f"{mount_path(request)}{tool_path(name)}?run={id}{repeat}", 303)

    def _decision_id(self, id: str) -> str:
        return self._runs.id_of(id, "decision")

    async def _visible_run(self, request: Request, name: str, id: str) -> Run | None:
        run = await self._runs.get(id)
        is_own = run and run.tool == name and run.browser in (None, browser_of(request))
        return run if is_own else None

    def _form(self, name: str, entries: Entries | None = None) -> Form:
        return Form(self._site.tools[name].input_schema, entries)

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
            shown = Layout().of(arguments, Field.of_input(tool.input_schema))
            raw = compact_json(arguments)
            return page(
                request, "approval.html", tool=tool, answer=answer, id=id, shown=shown, raw=raw
            )
        data = json.loads(answer.text) if answer.kind == "ok" else None
        shown = Layout().of(data, Field.of(tool.output_schema or {}))
        outcome = {"answer": answer, "id": id, "shown": shown}
        return self._form_page(request, run.tool, form, answer.status, **outcome)

    def _gone(self, request: Request, name: str) -> Response:
        return self._form_page(request, name, self._form(name), 410)

    def _form_page(
        self, request: Request, name: str, form: Form, status: int = 200, **outcome: Any
    ) -> Response:
        values = {
            "tool": self._site.tools[name],
            "form": form,
            "token": secrets.token_urlsafe(16),
            "http_status": status,
            "max_bytes": self._site.max_bytes(name),
            "is_repeat": "repeat" in request.query_params,
            "answer": None,
        }
        return page(request, "tool.html", status, **values | outcome)
