"""The bridge for Django REST Framework's serializers."""

from copy import deepcopy
from typing import Any, Literal

from standard_tool import Bridge, Failure, SchemaError, Success

try:
    from rest_framework.serializers import BaseSerializer
except ImportError as error:
    raise ImportError("DRFSchema needs the extra: pip install 'standard-tool[drf]'") from error

from standard_tool_bridges.drf._build import build
from standard_tool_bridges.drf._describe import describe
from standard_tool_bridges.drf._dump import dump

__all__ = ["DRFSchema"]


class DRFSchema(Bridge[Any]):
    """A schema for a Django REST Framework serializer.

    The value is the serializer's `validated_data`, on which `.serializer.save()` writes it.

    Args:
        native: A serializer class, or an instance whose options, such as `many`, `partial` and
            `context`, every call gets.
        unknown: "ignore" or "forbid", for undeclared keys at every level.
        precheck: False leaves the verdict on input to the serializer.

    Raises:
        SchemaError: If `native` is not a serializer, or its fields cannot be listed.
    """

    vendor = "drf"
    blocking = True  # Validators and relations query the database.

    @classmethod
    def claims(cls, obj: Any) -> bool:
        return issubclass(obj if isinstance(obj, type) else type(obj), BaseSerializer)

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        if not self.claims(self.native):
            raise SchemaError(f"{self.native!r} is not a serializer; give it to as_schema")
        if mode == "output" and getattr(self.native, "child", True) is None:
            return {}  # The class of a `many=True` serializer, which a handler has returned.
        try:
            return describe(self._serializer(), mode)
        except SchemaError:
            raise
        except Exception as error:
            raise SchemaError(
                f"the fields of {getattr(self.native, '__name__', 'the serializer')} cannot be "
                f"listed ({error!r}); if it needs options such as a context, pass an instance"
            ) from error

    def build(self, data: Any) -> Success[Any] | Failure:
        return build(self._serializer(data=data))

    def serialize(self, value: Any) -> Any:
        return dump(self._serializer, value)

    def _serializer(self, **data: Any) -> Any:
        """A serializer keeps the data and errors of its one use, so each use has its own."""
        if isinstance(native := self.native, type):
            fresh = native(**data)
        else:
            kept = {id(native.context): dict(native.context), id(native.instance): native.instance}
            fresh = deepcopy(native, kept)
            fresh.instance = native.instance
            if data:
                fresh.initial_data = data["data"]
        # With a request of None, hyperlinks are relative. With no such key, they fail.
        fresh.context.setdefault("request", None)
        return fresh
