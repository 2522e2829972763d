"""The suite can fail: each of these bridges breaks one rule, and is caught by it."""

from dataclasses import replace
from threading import Lock
from types import UnionType
from typing import Annotated, get_args, get_origin

import msgspec
import pytest

from standard_tool import Failure, Issue, Success
from standard_tool.bridging import Form
from standard_tool.conformance import CASES, Suite, run_all
from standard_tool_bridges.msgspec import MsgspecSchema
from tests.reference.msgspec_models import suite as sound

BROKEN = {}


def breaks(case):
    def register(bridge):
        BROKEN[bridge] = case
        return bridge

    return register


class Rewording(MsgspecSchema):
    def validate(self, value):
        result = super().validate(value)
        return result if result.issues is None else Failure(tuple(self.reword(result.issues)))


@breaks('exact/Item.qty/"5"')
class Coercing(MsgspecSchema):
    def validate(self, value):
        return Success(msgspec.convert(value, self.native, strict=False))


@breaks("exact/Item.qty/5.0")
class MutatingItsInput(MsgspecSchema):
    def validate(self, value):
        value["qty"] = int(value["qty"])
        return super().validate(value)


@breaks("unknown-keys/*")
class DroppingUnknownKeys(MsgspecSchema):
    def __init__(self, native, **options):
        super().__init__(native, **{"unknown": "ignore"} | options)


@breaks("values/Event.price/every digit of 12345678901234567.89")
class DecimalsThroughFloats(MsgspecSchema):
    def build(self, data):
        return super().build(data | {"price": float(data["price"])})


@breaks("values/Patch.bio/absent is not null")
class DroppingNulls(MsgspecSchema):
    def build(self, data):
        return super().build({key: value for key, value in data.items() if value is not None})


@breaks("issues/*")
class WrongPath(Rewording):
    def reword(self, issues):
        return [replace(issue, path=tuple(map(str, issue.path))) for issue in issues]


@breaks("issues/*")
class FirstIssueOnly(Rewording):
    def reword(self, issues):
        return issues[:1]


@breaks("issues/*")
class OwnMessages(Rewording):
    def reword(self, issues):
        return [replace(issue, message="invalid") for issue in issues]


@breaks("validators/Trip/run once")
class BuildingTwice(MsgspecSchema):
    def build(self, data):
        super().build(data)
        return super().build(data)


@breaks("validators/Trip/a bug propagates")
class SwallowingBugs(MsgspecSchema):
    def build(self, data):
        try:
            return super().build(data)
        except Exception as error:
            return Failure((Issue(str(error)),))


@breaks("formats/*")
class ForgettingFormats(MsgspecSchema):
    def describe(self, mode):
        text = msgspec.json.encode(super().describe(mode))
        return msgspec.json.decode(text.replace(b'"format":"uuid"', b'"minLength":0'))


@breaks("schemas/Item/agrees with validate")
class LyingSchema(MsgspecSchema):
    def to_json_schema(self, **options):
        schema = super().to_json_schema(**options)
        schema["properties"]["qty"]["maximum"] = 1000
        return schema


@breaks("schemas/Item/is a fresh copy")
class SharingItsSchema(MsgspecSchema):
    def to_json_schema(self, **options):
        return vars(self).setdefault("kept", super().to_json_schema(**options))


@breaks("output/Item.qty/0 in a built value")
class UncheckedOutput(MsgspecSchema):
    def dump(self, value):
        return msgspec.to_builtins(value)


@breaks("output/Item.qty/5.9 in a mapping")
class CoercingOutput(MsgspecSchema):
    def serialize(self, value):
        return {**value, "qty": int(value["qty"])}


@breaks("values/*")
class BuildingNothing(MsgspecSchema):
    def build(self, data):
        return Success(data)


@breaks("precheck/Item/the verdict is that of build")
class AlwaysChecking(MsgspecSchema):
    def __init__(self, native, **options):
        super().__init__(native)


@breaks("limits/Tree/65 levels")
class Bottomless(MsgspecSchema):
    def validate(self, value):
        return self.build(value)


@breaks("composition/Item/claims leaves other types alone")
class ClaimingEverything(MsgspecSchema):
    @classmethod
    def claims(cls, obj):
        return True


@breaks("threads/Item/build shares no value")
class KeepingItsDocument(MsgspecSchema):
    def build(self, data):
        self.document = data
        return super().build(self.document)


@breaks("threads/Trip/build shares no issues")
class KeepingItsErrors(MsgspecSchema):
    def build(self, data):
        result = super().build(data)
        self.errors = result.issues
        return Failure(self.errors) if self.errors else result


@breaks("threads/Trip/serialize shares no value")
class KeepingItsOutput(MsgspecSchema):
    def serialize(self, value):
        type(self).output = super().serialize(value)
        return self.output


class Account(msgspec.Struct):
    name: str
    password: str


class Shown(msgspec.Struct):
    name: str
    initial: str


class OneWay(MsgspecSchema):
    """A sound bridge for `Account`, since msgspec has no field that goes one way."""

    def describe(self, mode):
        return MsgspecSchema(Account if mode == "input" else Shown).describe(mode)

    def serialize(self, value):
        name = value["name"] if isinstance(value, dict) else value.name
        return {"name": name, "initial": name[:1]}


@breaks("directions/Account/the output schema lists its keys")
class IgnoringTheMode(OneWay):
    def describe(self, mode):
        return super().describe("input")


@breaks("directions/Account/serialize withholds the write-only field")
class DumpingThePassword(OneWay):
    def serialize(self, value):
        return super().serialize(value) | {"password": value.password}


@breaks("directions/Account/serialize withholds the write-only field of a mapping")
class PassingMappingsOn(OneWay):
    def serialize(self, value):
        return value if isinstance(value, dict) else super().serialize(value)


@breaks("directions/Account/serialize withholds the write-only field of a subclass")
class KnowingOnlyItsOwnClass(OneWay):
    def serialize(self, value):
        is_known = type(value) in (dict, self.native)
        return super().serialize(value) if is_known else msgspec.structs.asdict(value)


@breaks('directions/Account.initial/"A"')
class TakingAReadOnlyField(OneWay):
    def describe(self, mode):
        schema = MsgspecSchema(Account if mode == "input" else Shown).to_json_schema(mode=mode)
        schema["properties"]["initial"] = {"type": "string"}
        return schema


def cases(pattern):
    prefix = pattern.removesuffix("*")
    found = [case for case in CASES if case == pattern or (pattern != prefix and prefix in case)]
    assert found
    return found


def failures(suite, names):
    for name in names:
        try:
            suite.test(name)
        except AssertionError as error:
            yield str(error)


@pytest.mark.parametrize("bridge", BROKEN)
def test_a_broken_bridge_is_caught_by_its_rule(bridge):
    names = cases(BROKEN[bridge])
    models = sound.models | {"Account": Account}
    report = next(failures(Suite(models, bridge=bridge), names), "no failure")
    assert f"rule:     {BROKEN[bridge].partition('/')[0]}: " in report
    name = report.splitlines()[0].removeprefix("FAIL ")
    mended = OneWay if issubclass(bridge, OneWay) else MsgspecSchema
    assert list(failures(Suite(models, bridge=mended), [name])) == []
    assert "AttributeError" not in report and "TypeError" not in report


def test_a_failure_gives_the_rule_the_input_what_was_expected_and_what_came():
    (report,) = failures(Suite(sound.models, bridge=Coercing), [BROKEN[Coercing]])
    assert report.splitlines() == [
        'FAIL exact/Item.qty/"5"',
        "  rule:     exact: validate takes JSON types only, coerces nothing and leaves its input"
        " alone",
        "  cause:    the rule 'exact' is broken",
        "  through:  validate",
        '  input:    {"sku": "ABC-1", "title": "Kettle", "qty": "5", "weight": 1.5, "note": null}',
        "  expected: refused: ('qty',): expected an integer, got a string",
        "  got:      accepted",
    ]


def test_a_deviation_is_an_expected_failure():
    case = BROKEN[Coercing]
    with pytest.raises(pytest.xfail.Exception, match="It coerces"):
        Suite(sound.models, bridge=Coercing, deviations={case: "It coerces."}).test(case)


def test_a_deviation_that_passes_fails():
    case = BROKEN[Coercing]
    with pytest.raises(AssertionError, match="take it out of the deviations"):
        Suite(sound.models, deviations={case: "It coerces."}).test(case)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": {}, "deviations": {"exact/*": " "}}, "needs a reason"),
        ({"models": {}, "deviations": {"exakt/*": "Why."}}, "matches no case"),
        ({"models": {}, "lacks": ["onions"]}, "not a capability; use aliases, sets, unions"),
        ({"models": {"Itme": int}}, "not a reference model"),
    ],
)
def test_a_suite_that_cannot_mean_what_it_says(options, words):
    with pytest.raises(ValueError, match=words):
        Suite(**options)


def test_what_a_library_lacks_is_skipped():
    suite = Suite({}, lacks=["sets"])
    with pytest.raises(pytest.skip.Exception, match="The library has no sets"):
        suite.test("schemas/Extras.tags/is canonical")
    assert list(failures(suite, ["schemas/Extras.ref/is canonical"]))


def test_state_behind_a_lock_is_not_shared():
    class Locking(KeepingItsDocument):
        lock = Lock()

        def build(self, data):
            with self.lock:
                return super().build(data)

    assert list(failures(Suite(sound.models, bridge=Locking), cases("threads/*"))) == []


class Crashing(MsgspecSchema):
    def build(self, data):
        return data["document"]


class ForgettingMinimum(MsgspecSchema):
    def describe(self, mode):
        text = msgspec.json.encode(super().describe(mode))
        return msgspec.json.decode(text.replace(b'"minimum":1', b'"minimum":-5'))


def causes_of(bridge):
    lacks = ["unknown-key setting", "field validators"]
    findings = run_all(Suite(sound.models, bridge=bridge, lacks=lacks))
    assert "_Mark" not in (text := "".join(map(str, findings))) and " object at 0x" not in text
    return [finding.cause for finding in findings if finding.status == "fail"]


@pytest.mark.parametrize(
    ("bridge", "cause"),
    [(Crashing, "KeyError is raised at "), (ForgettingMinimum, "the schema of Item.qty is not")],
)
def test_the_failures_from_one_mistake_have_one_cause(bridge, cause):
    causes = causes_of(bridge)
    assert sum(found.startswith(cause) for found in causes) > max(5, 0.8 * len(causes)), causes


def test_only_the_first_failure_with_a_cause_is_long():
    first, second = failures(Suite(sound.models, bridge=Crashing), CASES[:2])
    assert __file__ in first and "input: " in first
    assert second.startswith(f"FAIL {CASES[1]}, as {CASES[0]} did: KeyError") and "\n" not in second


def test_a_missing_model_fails_its_cases():
    (report,) = failures(Suite({}), [BROKEN[Coercing]])
    assert "expected: a model named Item" in report


def changing_sku(**keywords):
    class Changed(MsgspecSchema):
        def describe(self, mode):
            schema = MsgspecSchema(self.native).to_json_schema(mode=mode)
            schema["properties"]["sku"] |= keywords
            return schema

    return Changed


def test_a_limit_of_the_librarys_own_is_canonical():
    case, bridge = "schemas/Item.sku/is canonical", changing_sku(minLength=1)
    assert list(failures(Suite(sound.models, bridge=bridge), [case])) == []
    with pytest.raises(pytest.xfail.Exception):
        Suite(sound.models, bridge=bridge, deviations={case: "No blanks."}).test(case)
    for keywords in ({"pattern": "[A-Z]"}, {"format": "uri"}):
        assert list(failures(Suite(sound.models, bridge=changing_sku(**keywords)), [case]))


def test_the_cases_of_a_missing_optional_model_are_skipped():
    assert "Account" not in sound.models
    cases = [case for case in CASES if case.startswith("directions/")]
    assert list(failures(Suite(sound.models), cases)) == []


@pytest.mark.parametrize("pattern", ["*/Tree*", "composition/Tree*"])
def test_a_deviation_that_passes_fails_however_it_is_named(pattern):
    cases = [case for case in CASES if case.startswith("composition/")]
    suite = Suite(sound.models, deviations={pattern: "It cannot be nested."})
    assert len(list(failures(suite, cases))) == 3


@pytest.mark.parametrize(
    ("origin", "label"),
    [(Annotated, "under Annotated"), (list, "in a list"), (UnionType, "in a union")],
)
def test_an_installed_bridge_that_builds_nothing_inside_a_larger_type(origin, label, monkeypatch):
    def read(self, annotation, reader, sound_read=MsgspecSchema.read):
        if get_origin(annotation) is origin and sound.models["Item"] in get_args(annotation):
            return Form(reader.read_standard(annotation).schema)
        return sound_read(self, annotation, reader)

    case = f"composition/Item/{label}"
    assert list(failures(Suite(sound.models), [case])) == []
    monkeypatch.setattr(MsgspecSchema, "read", read)
    (report,) = failures(Suite(sound.models), [case])
    assert "rule:     composition: " in report and "Error" not in report
