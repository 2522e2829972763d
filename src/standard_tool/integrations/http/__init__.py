"""Tools as a JSON API and as web forms."""

from standard_tool._extras import needs_extra

with needs_extra("http"):
    from standard_tool.integrations.http._app import app

__all__ = ["app"]
