"""Web forms, made from the tools' schemas alone.

A post is read as `_entries`, from which `_building` makes the controls of a `_form`. `_views` runs
the tool through `_runs`, so that it runs once, and `_pages` draws the form and `_results`.
"""

from standard_tool.integrations.http._forms._views import Forms as Forms
