import pytest

from standard_tool import Limits, Toolset, as_schema, standard_tool
from tests.bad_input import BRIDGES, CASES, SCHEMAS, SPRAWLING, nested, outcome
from tests.trees import TREES


# No case gets as far as a library, so the bridges take turns. The benchmark runs every pair.
@pytest.mark.parametrize(("turn", "case"), list(enumerate(CASES)))
def test_bad_input_is_refused_briefly(turn, case):
    result = outcome(case, BRIDGES[turn % len(BRIDGES)])
    assert 1 <= result["issues"] <= 20
    assert CASES[case][1] in result["text"]
    assert len(result["text"].encode()) < 4096


@pytest.mark.parametrize("case", SCHEMAS)
def test_a_costly_schema_loads_in_little_memory_or_is_refused(case):
    result, words = outcome(case), SCHEMAS[case][1]
    if words:
        assert words in result["text"]
    else:
        assert result["text"] is None
        assert result["megabytes"] < 50


@pytest.mark.parametrize("case", SPRAWLING)
def test_a_sprawling_schema_is_shown_at_a_bounded_size(case):
    assert max(outcome(case).values()) < 10**7


def accepting(schema, **limits):
    made = standard_tool(name="t", description="", input_schema=schema, execute=lambda: "ran")
    return Toolset([made], limits=Limits(**limits))


@pytest.mark.parametrize("as_text", [True, False])
def test_the_depth_limit_is_exact(as_text):
    def lists(levels):
        return "[" * levels + "]" * levels if as_text else nested(levels - 1, [], lambda x: [x])

    assert accepting({}).call("t", lists(64)).text == "ran"
    assert "max_depth=64" in accepting({}).call("t", lists(65)).text
    assert accepting({}, max_depth=200).call("t", lists(200)).text == "ran"


def test_brackets_in_strings_are_not_depth():
    text = '["\\\\", "\\"' + "[" * 100 + '", "", "{"]'
    assert accepting({}, max_depth=1).call("t", text).text == "ran"


def test_size_counts_bytes():
    assert accepting({}, max_bytes=6).call("t", '"éé"').text == "ran"
    assert "max_bytes=5" in accepting({}, max_bytes=5).call("t", '"éé"').text


@pytest.mark.parametrize("bridge", BRIDGES)
def test_every_library_builds_the_deepest_input_and_is_spared_deeper(bridge):
    def tree(levels):
        return nested(levels, {}, lambda x: {"children": [x]})

    for precheck in True, False:
        schema = as_schema(TREES[bridge], precheck=precheck)
        assert schema.dump(schema.validate(tree(31)).value)["children"]
        assert "max_depth=64" in schema.validate(tree(32)).issues[0].message
    result = accepting(TREES[bridge], max_depth=200).call("t", tree(99))
    assert result.text == "ran" or result.issues


@pytest.mark.parametrize("limits", [{"max_depth": 0}, {"max_depth": 201}, {"max_bytes": -1}])
def test_impossible_limits(limits):
    with pytest.raises(ValueError, match=next(iter(limits))):
        Limits(**limits)
