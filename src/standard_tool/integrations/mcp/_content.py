"""A remote result with an image or another non-text block, as JSON data, and back."""

from collections.abc import Sequence
from typing import Any

from mcp import types
from pydantic import TypeAdapter, ValidationError

_BLOCKS = TypeAdapter(list[types.ContentBlock])


def join(output: Any, blocks: Sequence[types.ContentBlock]) -> Any:
    """`output` alone if the blocks are only its text, and otherwise both."""
    return output if _all_text(blocks) else {"output": output, "content": as_data(blocks)}


def split(data: Any) -> tuple[Any, list[types.ContentBlock]] | None:
    """The output and the blocks, if `join` put both in `data`."""
    if not isinstance(data, dict) or data.keys() != {"output", "content"}:
        return None
    try:
        blocks = _BLOCKS.validate_python(data["content"])
    except ValidationError:
        return None
    return None if _all_text(blocks) else (data["output"], blocks)


def as_data(blocks: Sequence[types.ContentBlock]) -> list[dict[str, Any]]:
    return [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in blocks]


def _all_text(blocks: Sequence[types.ContentBlock]) -> bool:
    return all(block.type == "text" for block in blocks)
