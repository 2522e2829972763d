"""One module for each model API. They return plain dicts and import no SDK.

Each has `definitions(tools)` for the request, `run` and `arun` to answer the response's calls,
`pending` and `apending` to list those that wait for approval, and `answer_format` and `answer`
for a final answer of a given type.

The lists are typed `list[Any]`. The SDKs ask for their own TypedDicts, which a type checker will
not match with a `dict`, nor with a TypedDict of ours that lacks one of their optional keys.
"""
