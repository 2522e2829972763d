"""The bridge for marshmallow 3 and 4."""

try:
    import marshmallow  # noqa: F401
except ImportError as error:
    raise ImportError("marshmallow is missing: install standard-tool[marshmallow]") from error

from standard_tool_bridges.marshmallow._bridge import MarshmallowSchema

__all__ = ["MarshmallowSchema"]
