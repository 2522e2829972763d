"""What handlers really return, with a return annotation and without."""

import io
import ipaddress
import itertools
import math
import pickle
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from standard_tool import Media, SchemaError, Toolset, standard_tool, tool

UNTYPED = [None, dict, dict[str, Any]]


def result_of(value, output_schema):
    made = standard_tool(
        name="get", description="", output_schema=output_schema, execute=lambda: value
    )
    return Toolset([made]).call("get")


def assert_dumped(value, data):
    for output_schema in UNTYPED:
        result = result_of({"a": value}, output_schema)
        assert result.data == {"a": data}, result.text


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (Path("a/b"), "a/b"),
        (range(2), [0, 1]),
        ({"a": 1}.keys(), ["a"]),
        ({"a": 1}.values(), [1]),
        ({"a": 1}.items(), [["a", 1]]),
        (deque([b"a"]), ["YQ=="]),
        ({Path("b"), Path("a")}, ["a", "b"]),
        ({ipaddress.ip_address("192.0.2.1"): 1j}, {"192.0.2.1": "1j"}),
        ([math.nan, 1.5], [None, 1.5]),
    ],
)
def test_the_standard_librarys_values(value, data):
    assert_dumped(value, data)


def test_numpy_values():
    np = pytest.importorskip("numpy")
    assert_dumped([np.int64(1), np.float32(0.5), np.bool_(True), np.str_("a")], [1, 0.5, True, "a"])
    assert_dumped(np.array([[1.0, np.nan]]), [[1.0, None]])
    assert_dumped({np.int64(1): np.float64("nan")}, {"1": None})
    assert_dumped(np.array(["2026-03-01", "NaT"], "datetime64[ns]"), ["2026-03-01T00:00:00", None])
    assert_dumped([np.timedelta64(1, "D"), np.longdouble(2)], ["P1D", 2.0])
    assert result_of(np.arange(2), list[int]).data == [0, 1]
    assert result_of(np.int64(1), int).data == 1
    assert result_of(np.arange(2), np.typing.NDArray[np.int64]).data == [0, 1]


def test_pandas_values():
    pd = pytest.importorskip("pandas")
    at = pd.Timestamp("2026-03-01", tz="UTC")
    assert_dumped(
        [pd.NA, pd.NaT, pd.Timedelta(days=1), at], [None, None, "P1D", f"{at.date()}T00:00:00Z"]
    )
    frame = pd.DataFrame({"city": ["a", "a", "b"], "n": [1, 2, None]})
    rows = [{"city": "a", "n": 1.0}, {"city": "a", "n": 2.0}, {"city": "b", "n": None}]
    assert_dumped(frame, rows)
    assert_dumped(frame[1:], rows[1:])
    assert_dumped(frame.groupby("city").count(), [{"city": "a", "n": 2}, {"city": "b", "n": 0}])
    assert_dumped(frame["city"], ["a", "a", "b"])
    assert_dumped(frame["city"].value_counts(), {"a": 2, "b": 1})
    for output_schema in (pd.DataFrame, list[dict[str, Any]], list):
        assert result_of(frame, output_schema).data == rows
    assert result_of(pd.NaT, datetime | None).text == "null"
    assert "same name" in result_of(frame[["n", "n"]], None).text


def test_nan_is_null_only_where_null_is_allowed_and_infinity_never_is():
    assert result_of([math.nan], list[float | None]).data == [None]
    for value, output_schema in [
        ([math.nan], list[float]),
        ([math.inf], list[float | None]),
        ([math.inf], list[float]),
        ([math.inf], list),
        ((math.inf,), tuple[Any]),
        ([-math.inf], None),
    ]:
        assert "0: expected a finite number" in result_of(value, output_schema).text


@pytest.mark.parametrize("output_schema", UNTYPED)
@pytest.mark.parametrize("value", [object(), io.StringIO()], ids=lambda v: type(v).__name__)
def test_an_error_names_the_type_that_has_no_json_form(value, output_schema):
    text = result_of({"a": [value]}, output_schema).text
    assert f"0: expected a JSON value, got {type(value).__name__}" in text


@pytest.mark.parametrize("output_schema", [None, list, list[Path], list[int] | list[Path]])
def test_an_iterator_goes_as_a_list(output_schema):
    assert result_of(map(Path, "ab"), output_schema).data == ["a", "b"]


@pytest.mark.parametrize("endless", [itertools.count(), range(10**12)], ids=["count", "range"])
def test_an_endless_result_is_refused(endless):
    assert "more than 1,000,000 items" in result_of(endless, None).text


@dataclass
class Report:
    title: str
    chart: Media | None


CHART = Media(b"png", "image/png")


@tool
def report() -> list[Report]:
    """Report."""
    return [Report("a", CHART), Report("b", None)]


def test_media_is_a_result_but_no_input():
    result = Toolset([report]).call("report")
    assert result.data[0]["chart"] == {"media_type": "image/png", "name": None, "size": 3}
    assert result.media == (CHART,)
    assert pickle.loads(pickle.dumps(report.output_schema)).dump(result.data) == result.data

    def upload(file: Media): ...

    with pytest.raises(SchemaError, match="only as a result"):
        tool(upload)
