"""What the base class does for every subclass of `Bridge`."""

import inspect
import pickle

import pytest

from standard_tool import Bridge, Media, SchemaError, Success, as_schema, tool
from standard_tool.bridging import TypeBridge


class Text(Bridge):
    vendor = "text"

    def describe(self, mode):
        return {"type": "string"}

    def build(self, data):
        return Success(data)

    def serialize(self, value):
        return value


class Prefixed(Text):
    def __init__(self, prefix, *, times=1):
        self.prefix = prefix * times
        super().__init__(str)

    def build(self, data):
        return Success(self.prefix + data)


def test_a_bridge_shows_its_real_signature():
    assert list(inspect.signature(Text).parameters) == ["native", "unknown", "precheck"]
    assert list(inspect.signature(Prefixed).parameters) == ["prefix", "times"]


def test_a_bridge_is_pickled_with_its_own_arguments():
    assert pickle.loads(pickle.dumps(Prefixed("a", times=2))).validate("b").value == "aab"
    assert pickle.loads(pickle.dumps(Text(str, precheck=False))).precheck is False


def test_a_schema_for_results_stays_one_when_pickled():
    def chart() -> list[Media]:
        """Draw."""

    with pytest.raises(SchemaError):
        as_schema(list[Media])
    schema = pickle.loads(pickle.dumps(tool(chart).output_schema))
    assert schema.dump([Media(b"1", "image/png")])[0]["size"] == 1


class Doubling:
    def build(self, data):
        return Success(super().build(data).value * 2)


def test_a_type_bridge_loads_through_a_build_that_it_inherits():
    class Doubled(Doubling, TypeBridge): ...

    assert Doubled(int).validate(2).value == 4
    assert TypeBridge(int).validate(2).value == 2
