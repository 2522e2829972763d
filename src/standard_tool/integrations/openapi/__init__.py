"""The operations of an OpenAPI document as tools, called through an httpx client."""

import warnings
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from standard_tool import SchemaError, StandardToolV0, Toolset, standard_tool
from standard_tool._extras import needs_extra
from standard_tool._tools import imported

with needs_extra("openapi"):
    from standard_tool.integrations.openapi._document import MALFORMED, Document, Operation, reason
    from standard_tool.integrations.openapi._endpoint import Api, Endpoint
    from standard_tool.integrations.openapi._transport import Client, Transport

__all__ = ["tools_from"]

_HINTS_OF_WRITES = {
    "PUT": {"idempotentHint": True},
    "DELETE": {"destructiveHint": True, "idempotentHint": True},
}


def tools_from(
    document: Mapping[str, Any],
    client: Client,
    *,
    operations: Iterable[str] | Callable[[dict[str, Any]], object] | None = None,
    headers: Callable[[Any], Mapping[str, str] | Awaitable[Mapping[str, str]]] | None = None,
    offer_headers: Iterable[str] = (),
    multi_segment: Iterable[str] = (),
    encode_slashes: Iterable[str] = (),
    max_answer_bytes: int = 10_000_000,
) -> Toolset:
    """Return a tool for each operation of an OpenAPI 3.0, 3.1 or 3.2 document.

    A tool's schema is compiled when it is first shown to a model or called.

    Args:
        document: The parsed document. It is not changed.
        client: An httpx client. It holds the base URL and the credentials, and the tools are
            async if it is.
        operations: The ones to take, each as its tool name, `operationId` or `"GET /path"`. Or
            a predicate, which gets the operation's object with `method` and `path` added.
        headers: A function from a call's context to that call's own headers, such as its user's
            credentials. It may be async if the client is. If it fails, nothing is sent. With it,
            no cookie that a server sets is kept or sent.
        offer_headers: The names of the header parameters that the model may set. By default it
            sets none, and it never sets a credential.
        multi_segment: The names of the path variables whose values may have slashes, beside those
            that the document marks with `x-multi-segment`.
        encode_slashes: The names of the path variables whose slashes are sent as `%2F`.
        max_answer_bytes: The most that is read of an answer's body, after decompression.

    Returns:
        The tools, in the order of the document or of `operations`. An operation that cannot be a
        tool is left out, with a `UserWarning` that states its name and the reason.

    Raises:
        SchemaError: The document is of another version, or an operation that was asked for by
            name cannot be a tool.
        ValueError: The client has no `base_url`, an option names something that the document
            does not have, or `offer_headers` names a credential.
        TypeError: The document is not a mapping, or `headers` is not a function.
    """
    parsed = Document(document)
    transport = Transport(client, max_answer_bytes, headers)
    if operations is None or callable(operations):
        chosen = [o for o in parsed.operations if operations is None or operations(o.fields)]
        by_name, skipped = False, parsed.unreadable
    else:
        chosen = parsed.find(_names("operations", operations))
        by_name, skipped = True, []
    api = Api(
        parsed,
        chosen,
        transport,
        offer_headers=_names("offer_headers", offer_headers),
        multi_segment=_names("multi_segment", multi_segment),
        encode_slashes=_names("encode_slashes", encode_slashes),
    )

    tools = []
    for operation in chosen:
        try:
            tools.append(_tool(api, operation))
        except MALFORMED as error:
            skipped.append(f"{operation} cannot be a tool: {reason(error)}")
    if skipped:
        report = "\n".join(skipped)
        if by_name:
            raise SchemaError(report)
        warnings.warn(f"{report}\nPass operations= to select only the others.", stacklevel=2)
    if api.warnings:
        warnings.warn("\n".join(api.warnings), stacklevel=2)
    return Toolset(tools)


def _names(option: str, names: Iterable[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    if option == "offer_headers" and isinstance(names, Mapping):
        raise TypeError("offer_headers takes names; set a header's value on the client")
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"{option} takes a list of names, not {names!r}")
    return listed


def _tool(api: Api, operation: Operation) -> StandardToolV0:
    endpoint = Endpoint(api, operation)
    summary, description = operation.fields.get("summary"), operation.fields.get("description")
    hints = {"readOnlyHint": True} if operation.is_read_only else None
    tool = standard_tool(
        name=operation.name,
        title=summary or None,
        description="\n\n".join(filter(None, [summary, description])) or operation.route,
        annotations=hints or _HINTS_OF_WRITES.get(operation.method),
        input_schema=endpoint.schema,
        execute=endpoint.acall if api.transport.is_async else endpoint.call,
    )
    return imported(tool)
