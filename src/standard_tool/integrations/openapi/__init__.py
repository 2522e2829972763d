"""The operations of an OpenAPI document as tools, called through an httpx client."""

import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from standard_tool import SchemaError, StandardToolV0, Toolset, standard_tool
from standard_tool.integrations.openapi._document import Document, Operation
from standard_tool.integrations.openapi._endpoint import Client, Endpoint

__all__ = ["tools_from"]

_HINTS = {
    "GET": {"readOnlyHint": True},
    "HEAD": {"readOnlyHint": True},
    "OPTIONS": {"readOnlyHint": True},
    "PUT": {"idempotentHint": True},
    "DELETE": {"destructiveHint": True, "idempotentHint": True},
}


def tools_from(
    document: Mapping[str, Any],
    client: Client,
    *,
    operations: Iterable[str] | Callable[[dict[str, Any]], object] | None = None,
) -> Toolset:
    """Give a tool for each operation of an OpenAPI 3.0 or 3.1 document.

    Args:
        document: The parsed document.
        client: An httpx client. It holds the base URL and the credentials, and the tools are
            async if it is.
        operations: The ones to take, each as its tool name, `operationId` or `"GET /path"`. Or
            a predicate, which gets the operation's object with `method` and `path` added.

    An operation that cannot be a tool is left out with a warning, or is a SchemaError if it was
    asked for by name.
    """
    api = Document(document)
    if not client.base_url.host:
        raise ValueError(
            "the client has no base_url, and the document's `servers` are never used: "
            'create it with base_url="https://host/prefix"'
        )
    if operations is None or callable(operations):
        named = False
        chosen = [o for o in api.operations if operations is None or operations(o.fields)]
    else:
        named = True
        chosen = api.find([operations] if isinstance(operations, str) else operations)

    tools, refusals = [], []
    for operation in chosen:
        try:
            tools.append(_tool(api, operation, client))
        except (AttributeError, KeyError, TypeError) as error:
            # Nothing has validated the document, and one bad operation must not cost the rest.
            reason = error if isinstance(error, SchemaError) else f"it is malformed ({error!r})"
            refusals.append(f"{operation.name} ({operation.route}) cannot be a tool: {reason}")
    if refusals:
        report = "\n".join(refusals)
        if named:
            raise SchemaError(report)
        warnings.warn(f"{report}\nPass operations= to select only the others.", stacklevel=2)
    return Toolset(tools)


def _tool(api: Document, operation: Operation, client: Client) -> StandardToolV0:
    endpoint = Endpoint(api, operation, client)
    summary, description = operation.fields.get("summary"), operation.fields.get("description")
    tool = standard_tool(
        name=operation.name,
        title=summary or None,
        description="\n\n".join(filter(None, [summary, description])) or operation.route,
        annotations=_HINTS.get(operation.method),
        input_schema=endpoint.input.schema,
        execute=endpoint.acall if inspect.iscoroutinefunction(client.request) else endpoint.call,
    )
    # Like a foreign tool, it validates for itself too, and a model may read those issues.
    return tool._replace(_is_foreign=True)
