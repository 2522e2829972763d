"""The HTML pages."""

import json
import re
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from standard_tool.errors import _format_path

_HEADERS = {
    # The pages load nothing and run no script, and no other site may frame their buttons.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'self'"
    ),
    "Cache-Control": "no-store",
}

_templates = Environment(
    loader=PackageLoader("standard_tool.integrations.http"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["segment"] = lambda text: quote(text, safe="")
_templates.filters["dotted"] = _format_path
# A docstring's lines end where its editor's did. Those of paragraphs and lists are kept.
_templates.filters["unwrapped"] = lambda text: re.sub(r"(?<=\S)\n(?![\s*-]|\d+\. )", " ", text)
_templates.filters["readable"] = lambda data: (
    data if isinstance(data, str) else json.dumps(data, indent=2, ensure_ascii=False)
)


def mount_path(request: Request) -> str:
    return quote(request.scope.get("root_path", "")).rstrip("/")


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    html = _templates.get_template(template).render(base=mount_path(request), **context)
    return HTMLResponse(html.encode(errors="backslashreplace"), status, _HEADERS)
