"""Web forms, made from the tools' schemas alone.

A post is read as `_entries`, which fill the `_controls` of a `_form`. `_views` runs the tool
through `_runs`, so that it runs once, and renders the form and its `_results`.
"""

from standard_tool.integrations.http._forms._runs import Runs as Runs
from standard_tool.integrations.http._forms._views import ToolPages as ToolPages, index as index
