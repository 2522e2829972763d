"""One module for each model API. They give plain dicts and import no SDK.

Each has `definitions(tools)` for the request, and `run` and `arun` to answer the response.

The lists are typed `list[Any]`. The SDKs ask for their own TypedDicts, which a type checker will
not match with a `dict`, nor with a TypedDict of ours that lacks one of their optional keys.
"""
