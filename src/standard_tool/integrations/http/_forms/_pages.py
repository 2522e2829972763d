"""The HTML pages: their templates, and the headers that keep what they show inert."""

import re
import secrets
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from standard_tool._attachments import safe_file_name
from standard_tool.integrations.http._forms import _labels, _results, _wording
from standard_tool.integrations.http._forms._entries import MAX_ENTRIES
from standard_tool.integrations.http._site import mount_path, tool_path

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
    file_name=safe_file_name,
    is_image=_results.is_image,
    option_label=_labels.option_label,
    rules=_wording.rules,
    default_label=_wording.default_label,
    unworded_pattern=_wording.unworded_pattern,
)
_templates.filters.update(
    segment=lambda text: quote(text, safe=""),
    # A docstring's lines end where its editor's did. Those of paragraphs and lists are kept.
    unwrapped=lambda text: re.sub(r"(?<=\S)\n(?![\s*-]|\d+\. )", " ", text),
    readable=_labels.readable,
    indented=_results.indented,
    size_in_words=_results.size_in_words,
)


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
