"""The shared check, for places inside a value that the advertised schema cannot guard."""

from typing import Any, Literal

from standard_tool import Bridge, Issue, StandardToolValidationError, Success


class Check(Bridge[Any]):
    """Holds data to `native`, a description in the form that a bridge gives."""

    vendor = "marshmallow"

    @classmethod
    def claims(cls, obj: object) -> bool:
        return False

    def describe(self, mode: Literal["input", "output"]) -> dict[str, Any]:
        description: dict[str, Any] = self.native
        return description

    def build(self, data: Any) -> Success[Any]:
        return Success(data)

    def serialize(self, value: Any) -> Any:
        return value

    def output_issues(self, data: Any) -> tuple[Issue, ...]:
        try:
            self.dump(data)
        except StandardToolValidationError as error:
            return error.issues
        return ()
