"""MCP's content blocks: as JSON data, and as what a model may read."""

import json
from collections.abc import Sequence
from typing import Any

from mcp import types

from standard_tool._foreign import media_fields
from standard_tool.integrations._importing import media_or

Blocks = Sequence[types.ContentBlock]


def join(output: Any, blocks: Blocks) -> Any:
    """`output` alone if the blocks are only its text, and otherwise both. `split` undoes it."""
    is_text = all(block.type == "text" for block in blocks)
    return output if is_text else {"output": output, "content": as_data(blocks)}


def as_data(blocks: Blocks) -> list[dict[str, Any]]:
    return [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in blocks]


def text_of(blocks: Blocks) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text")


def meant_for_model(blocks: Blocks) -> list[types.ContentBlock]:
    """Leave out the blocks whose audience is the user alone."""
    return [
        block
        for block in blocks
        if "assistant" in ((block.annotations and block.annotations.audience) or ["assistant"])
    ]


def as_part(block: types.ContentBlock) -> Any:
    """A block as text, as `Media`, or as JSON data if it is a link or a text resource."""
    if block.type == "text":
        return block.text
    data = block.model_dump(
        mode="json", by_alias=True, exclude_none=True, exclude={"meta", "annotations", "icons"}
    )
    if block.type == "resource" and isinstance(block.resource, types.TextResourceContents):
        data["resource"].pop("_meta", None)
        return data
    return media_or(data, media_fields, block)


def repeats(block: types.ContentBlock, structured: Any) -> bool:
    """Whether a block only repeats the structured content, for clients that cannot read that.

    Servers also repeat just the value under `result`, and a list item by item.
    """
    if block.type != "text":
        return False
    value = structured.get("result", structured) if isinstance(structured, dict) else structured
    repeated = [structured, value, *(value if isinstance(value, list) else ())]
    try:
        return block.text in repeated or json.loads(block.text) in repeated
    except (ValueError, RecursionError):
        return False
