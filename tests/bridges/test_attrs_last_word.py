"""The user's converter does the building and the dumping. It is read only to describe."""

import dataclasses
import enum
import functools
import operator
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Annotated, Any, NamedTuple, NewType, Optional, TypedDict

import attrs
import cattrs
import pytest
from cattrs import override
from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn
from cattrs.preconf import json

from standard_tool import SchemaError
from standard_tool_bridges.attrs import AttrsSchema, _internals
from tests.bridges.attrs_support import holder, issues, schema_of_x, value
from tests.bridges.test_attrs_types import CASES, Tree

Token = NewType("Token", str)
KEY = "x"
RATES = {"EUR": 1}
MISSING = "required key is missing"


@attrs.define
class Account:
    name: str
    token: Token = Token("hush")


class Price:
    def __init__(self, amount):
        self.amount = amount


def test_structure_and_unstructure_run():
    class Counting(cattrs.Converter):
        calls = ()

        def structure(self, obj, cl):
            self.calls += ("structure",)
            return super().structure(obj, cl)

        def unstructure(self, obj, unstructure_as=None):
            self.calls += ("unstructure",)
            return super().unstructure(obj, unstructure_as)

    converter = Counting()
    schema = AttrsSchema(Account, converter)
    assert schema.to_json_schema() == AttrsSchema(Account).to_json_schema()
    assert schema.dump(value(schema, {"name": "Ada"})) == {"name": "Ada", "token": "hush"}
    assert converter.calls == ("structure", "unstructure")


def test_a_subclass_that_omits_and_renames():
    class Discreet(cattrs.Converter):
        def gen_structure_attrs_fromdict(self, cl):
            return make_dict_structure_fn(cl, self, name=override(rename="login"))

        def gen_unstructure_attrs_fromdict(self, cl):
            names = {"name": override(rename="login"), "token": override(omit=True)}
            return make_dict_unstructure_fn(cl, self, **names)

    schema = AttrsSchema(list[Account], Discreet())
    assert value(schema, [{"login": "Ada"}]) == [Account("Ada")]
    assert list(schema.to_json_schema(mode="output")["items"]["properties"]) == ["login"]
    assert schema.dump([Account("Ada"), {"name": "Bo", "token": "hush"}]) == [
        {"login": "Ada"},
        {"login": "Bo"},
    ]


@pytest.mark.parametrize("wrap", [functools.wraps, lambda hook: lambda wrapper: wrapper])
def test_a_subclass_that_wraps_the_generated_hook(wrap):
    class Discreet(cattrs.Converter):
        def gen_unstructure_attrs_fromdict(self, cl):
            hook = super().gen_unstructure_attrs_fromdict(cl)
            return wrap(hook)(lambda account: {"login": hook(account)["name"]})

    assert AttrsSchema(Account, Discreet()).dump(Account("Ada")) == {"login": "Ada"}


def test_a_subclass_that_rewrites_what_unstructure_gives():
    class Discreet(cattrs.Converter):
        def unstructure(self, obj, unstructure_as=None):
            return {"login": super().unstructure(obj, unstructure_as)["name"]}

    assert AttrsSchema(Account, Discreet()).dump(Account("Ada")) == {"login": "Ada"}


@pytest.mark.parametrize(
    ("tp", "clear", "masked"),
    [
        (Token, "hush", "***"),
        (list[Token], ["hush"], ["***"]),
        (dict[str, Token | None], {"a": "hush"}, {"a": "***"}),
        (list[Account], [Account("Ada")], [{"name": "Ada", "token": "***"}]),
    ],
)
def test_a_hook_made_by_a_second_converter_keeps_its_mask(tp, clear, masked):
    cls = attrs.make_class("Holder", {"x": attrs.field(type=tp)})
    masking, converter = cattrs.Converter(), cattrs.Converter()
    masking.register_unstructure_hook(Token, lambda _: "***")
    converter.register_unstructure_hook(cls, make_dict_unstructure_fn(cls, masking))
    schema = AttrsSchema(cls, converter)
    assert schema.dump(cls(clear)) == schema.dump({"x": clear}) == {"x": masked}


def test_a_hook_made_before_a_rename_keeps_the_old_names():
    cls, converter = (
        attrs.make_class("Holder", {"x": attrs.field(type=Account)}),
        cattrs.Converter(),
    )
    converter.register_unstructure_hook(cls, make_dict_unstructure_fn(cls, converter))
    renamed = make_dict_unstructure_fn(Account, converter, name=override(rename="login"))
    converter.register_unstructure_hook(Account, renamed)
    held = cls(Account("Ada"))
    assert AttrsSchema(cls, converter).dump(held) == converter.unstructure(held)


def test_an_override_for_a_collection():
    def join(items) -> str:
        return ",".join(map(str, sorted(items)))

    converter = cattrs.Converter(unstruct_collection_overrides={set: join, tuple: list})
    schema = holder(set[int], converter)
    assert schema_of_x(schema, "output") == {"type": "string"}
    assert schema.dump(value(schema, {"x": [2, 1]})) == {"x": "1,2"}
    assert AttrsSchema(list[set[int]], converter).dump([{1, 2}]) == ["1,2"]
    assert schema_of_x(holder(tuple[int, ...], converter), "output")["type"] == "array"


def test_the_converter_dumps_what_is_under_any():
    converter = cattrs.Converter(type_overrides={Token: override(omit=True)})
    schema = holder(dict[str, Any], converter)
    held = {"a": [Account("Ada")]}
    assert schema.dump(schema.native(held)) == schema.dump({"x": held})
    assert schema.dump({"x": held}) == {"x": {"a": [{"name": "Ada"}]}}


@pytest.mark.parametrize("converter", [None, cattrs.Converter()])
@pytest.mark.parametrize("tp", [Any, list, dict[str, Any]])
def test_a_hidden_field_stays_hidden_under_any(tp, converter):
    pydantic = pytest.importorskip("pydantic")

    @pydantic.dataclasses.dataclass
    class Login:
        password: str = pydantic.Field(exclude=True)

    @attrs.define
    class Session:
        login: Any
        key: str = attrs.field(init=False, default="hush")

    schema, session = holder(tp, converter), Session((Login("hush"),))
    held, dumped = ([session], [{"login": [{}]}])
    if tp is not list:
        held, dumped = {"a": held}, {"a": dumped}
    assert schema.dump(schema.native(held)) == {"x": dumped}
    assert session.login == (Login("hush"),)


def price_schema(read, detailed=True):
    converter = cattrs.Converter(detailed_validation=detailed)
    converter.register_structure_hook(Price, lambda data, _: Price(read(data)))
    return AttrsSchema(list[holder(Price, converter).native], converter)


@pytest.mark.parametrize("detailed", [True, False])
@pytest.mark.parametrize(
    "read",
    [
        lambda d: d["x"],
        lambda d: d[KEY],
        lambda d: d.pop("x"),
        lambda d: (d.pop("a"), d.pop("x")),
        lambda d: dict(d).pop("x"),
        lambda d: "{x}".format(**d),
        operator.itemgetter("x"),
    ],
)
def test_a_key_that_a_hook_misses_is_an_issue(read, detailed):
    data = [{"x": {"a": 1, "x": 1}}, {"x": {"a": 1}}]
    assert issues(price_schema(read, detailed), data) == [((1, "x", "x"), MISSING)]


def test_a_key_that_a_hook_misses_further_in():
    schema = price_schema(lambda d: d["net"]["amount"])
    assert issues(schema, [{"x": {"net": {}}}]) == [((0, "x", "net", "amount"), MISSING)]


@pytest.mark.parametrize("read", [lambda d: RATES["USD"], lambda d: RATES[d["currency"]]])
def test_a_key_that_a_hooks_own_table_lacks_is_a_bug(read):
    with pytest.raises(KeyError, match="USD"):
        price_schema(read).validate([{"x": {"currency": "USD"}}])


def test_nothing_depends_on_the_names_of_generated_files(monkeypatch):
    monkeypatch.setattr(cattrs.gen, "generate_unique_filename", lambda *_, **__: "elsewhere")
    converter = cattrs.Converter()
    hook = make_dict_structure_fn(Account, converter, name=override(rename="login"))
    converter.register_structure_hook(Account, hook)
    assert hook.__code__.co_filename == "elsewhere"
    assert AttrsSchema(Account, converter).to_json_schema()["required"] == ["login"]
    assert issues(AttrsSchema(Account, converter, precheck=False), {}) == [(("login",), MISSING)]


@pytest.mark.parametrize(
    "change",
    [
        lambda hook: delattr(hook, "overrides"),
        lambda hook: setattr(hook, "__defaults__", None),
    ],
)
def test_a_change_in_cattrs_hooks_fails_loudly(change, monkeypatch):
    def generate(*args, real=cattrs.gen.make_dict_unstructure_fn_from_attrs, **kwargs):
        change(hook := real(*args, **kwargs))
        return hook

    monkeypatch.setattr(cattrs.gen, "make_dict_unstructure_fn_from_attrs", generate)
    _internals.self_check.cache_clear()
    with pytest.raises(SchemaError, match="this release of cattrs has changed"):
        AttrsSchema(Account, cattrs.Converter())


@attrs.define
class Folder:
    files: list["Account"] = attrs.Factory(list)
    owner: Optional["Account"] = None


def test_a_mask_holds_behind_a_forward_reference():
    converter = cattrs.Converter()
    converter.register_unstructure_hook(Token, lambda _: "***")
    schema, masked = AttrsSchema(Folder, converter), {"name": "Ada", "token": "***"}
    folder = value(schema, {"files": [{"name": "Ada"}], "owner": {"name": "Ada"}})
    assert schema.dump(folder) == {"files": [masked], "owner": masked}


def test_an_optional_forward_reference_is_loaded():
    @attrs.define
    class Chain:
        next: Optional["Chain"] = None

    assert value(AttrsSchema(Chain, cattrs.Converter()), {"next": {}}) == Chain(Chain())


def test_a_hook_that_gives_an_instance_again():
    converter = cattrs.Converter()
    converter.register_unstructure_hook(Account, lambda a: attrs.evolve(a, token=Token("***")))
    schema = holder(list[Account], converter)
    assert schema.dump(schema.native([Account("Ada")])) == {"x": [{"name": "Ada", "token": "***"}]}


class Unset:
    def __bool__(self):
        return False


@pytest.mark.parametrize("converter", [None, cattrs.Converter()])
def test_a_false_default_with_no_json_form_is_an_absent_key(converter):
    inner = holder(str | Unset, default=Unset()).native
    schema = holder(list[inner], converter)
    assert schema_of_x(schema)["items"]["properties"]["x"] == {"type": "string"}
    assert schema.dump(value(schema, {"x": [{}, {"x": "a"}]})) == {"x": [{}, {"x": "a"}]}


@pytest.mark.parametrize("make", [cattrs.Converter, cattrs.BaseConverter, json.make_converter])
@pytest.mark.parametrize(("tp", "data", "built"), [c[:3] for c in CASES if c[0] is not Tree])
def test_every_type_works_under_a_converter(make, tp, data, built):
    schema = holder(type(None) if tp is None else tp, make())
    if tp is bytes and make is json.make_converter:
        data = make().unstructure(built)
    assert schema.dump(schema.native(built)) == {"x": data}
    try:
        allowed = [built, make().structure(data, tp)]
    except Exception:  # cattrs has no hook for it.
        allowed = [built]
    assert value(schema, {"x": data}).x in allowed


Colour = enum.Enum("Colour", {"RED": "red"})


class Entry(TypedDict):
    colour: Colour


@dataclasses.dataclass
class Quoted:
    colour: "Colour"


def converter_named(name):
    if hasattr(cattrs, name):
        return getattr(cattrs, name)()
    return pytest.importorskip(f"cattrs.preconf.{name}").make_converter()


@pytest.mark.parametrize(
    ("name", "tp", "data", "built"),
    [
        ("BaseConverter", Counter[str], {"a": 1}, Counter(a=1)),
        ("BaseConverter", OrderedDict[str, int], {"a": 1}, OrderedDict(a=1)),
        ("BaseConverter", defaultdict[str, int], {"a": 1}, defaultdict(int, a=1)),
        ("BaseConverter", Quoted, {"colour": "red"}, Quoted(Colour.RED)),
        ("Converter", defaultdict[str, int], {"a": 1}, defaultdict(int, a=1)),
        ("msgspec", Entry, {"colour": "red"}, {"colour": Colour.RED}),
        ("msgspec", bytes, "YQ==", b"a"),
        ("orjson", Entry, {"colour": "red"}, {"colour": Colour.RED}),
        ("orjson", dict[Colour, int], {"red": 1}, {Colour.RED: 1}),
        ("orjson", dict[bool, int], {"true": 1}, {True: 1}),
        ("pyyaml", date, "2026-03-01", date(2026, 3, 1)),
    ],
    ids=str,
)
def test_a_stock_hook_that_is_not_meant_for_json_changes_nothing(name, tp, data, built):
    schema = holder(tp, converter_named(name))
    for mode in ("input", "output"):
        assert schema_of_x(schema, mode) == schema_of_x(holder(tp), mode)
    loaded = value(schema, {"x": data})
    assert (type(loaded.x), loaded.x) == (type(built), built)
    assert schema.dump(loaded) == {"x": data}


def test_a_preset_that_expects_parsed_times_takes_their_text():
    schema = holder(datetime, converter_named("pyyaml"))
    assert value(schema, {"x": "2026-03-01T00:00:00Z"}).x == datetime(2026, 3, 1, tzinfo=UTC)


def test_a_factory_default_is_omitted_with_no_converter():
    tags = Annotated[list[str], override(omit_if_default=True)]
    row = dataclasses.make_dataclass("Row", [("x", tags, dataclasses.field(default_factory=list))])
    for schema in (holder(tags, factory=list), AttrsSchema(row)):
        assert schema.dump(schema.native()) == {}
        assert schema.dump(schema.native(["a"])) == {"x": ["a"]}


class Session(TypedDict):
    token: Token


@pytest.mark.parametrize("name", ["BaseConverter", "Converter", "msgspec", "orjson"])
@pytest.mark.parametrize(
    ("tp", "clear", "masked"),
    [(Session, {"token": "hush"}, {"token": "***"}), (list[Token], ["hush"], ["***"])],
)
def test_a_mask_on_a_declared_type_holds_under_every_converter(name, tp, clear, masked):
    converter = converter_named(name)
    converter.register_unstructure_hook(Token, lambda _: "***")
    schema = holder(tp, converter)
    assert schema.dump(schema.native(clear)) == {"x": masked}


@pytest.mark.parametrize("option", ["_cattrs_omit_if_default", "_cattrs_include_init_false"])
def test_a_hook_made_before_a_change_of_options_keeps_its_keys(option):
    fields = {
        "a": attrs.field(type=int, default=0),
        "b": attrs.field(type=int, init=False, default=0),
    }
    inner, converter = attrs.make_class("Inner", fields), cattrs.Converter()
    cls = holder(inner).native
    converter.register_unstructure_hook(
        inner, make_dict_unstructure_fn(inner, converter, **{option: True})
    )
    converter.register_unstructure_hook(cls, make_dict_unstructure_fn(cls, converter))
    converter.register_unstructure_hook(inner, make_dict_unstructure_fn(inner, converter))
    assert AttrsSchema(cls, converter).dump(cls(inner())) == converter.unstructure(cls(inner()))


@pytest.mark.parametrize(
    ("change", "dumped"),
    [(override(omit=True), {}), (override(unstruct_hook=lambda _: "***"), {"token": "***"})],
)
def test_an_override_on_a_typed_dict_holds(change, dumped):
    converter = cattrs.Converter()
    hook = cattrs.gen.typeddicts.make_dict_unstructure_fn(Session, converter, token=change)
    converter.register_unstructure_hook(Session, hook)
    assert holder(Session, converter).dump({"x": {"token": "hush"}}) == {"x": dumped}


@pytest.mark.parametrize("converter", [None, cattrs.Converter()])
def test_a_change_in_tracebacks_fails_loudly(converter, monkeypatch):
    monkeypatch.setattr(_internals, "walk_tb", lambda traceback: ())
    _internals.self_check.cache_clear()
    with pytest.raises(SchemaError, match="has changed what the bridge reads"):
        AttrsSchema(Account, converter)


@pytest.mark.parametrize("total", [True, False])
def test_a_rename_on_a_typed_dict_holds(total):
    row, converter = TypedDict("row", {"a": int}, total=total), cattrs.Converter()
    hook = cattrs.gen.typeddicts.make_dict_structure_fn(row, converter, a=override(rename="b"))
    converter.register_structure_hook(row, hook)
    assert value(holder(row, converter), {"x": {"b": 1}}).x == {"a": 1}


@attrs.define
class Pass:
    token: Optional["Token"] = None


def test_a_mask_on_a_new_type_holds_behind_a_forward_reference():
    converter = cattrs.Converter()
    converter.register_unstructure_hook(Token, lambda _: "***")
    assert AttrsSchema(Pass, converter).dump(Pass(Token("hush"))) == {"token": "***"}


class Stub(NamedTuple):
    token: Optional["Token"]


@attrs.define
class Visit:
    _user: str
    tokens: list["Token"]
    on_close: Callable[[], None] | None = None


@pytest.mark.parametrize("make", [cattrs.Converter, cattrs.BaseConverter, json.make_converter])
@pytest.mark.parametrize(
    ("held", "sent"),
    [
        (Pass(Token("hush")), {"token": "***"}),
        (Stub(Token("hush")), ["***"]),
        (Visit("Ada", [Token("hush")]), {"_user": "Ada", "tokens": ["***"], "on_close": None}),
    ],
)
def test_a_mask_behind_a_forward_reference_holds_under_any(make, held, sent):
    converter = make()
    converter.register_unstructure_hook(Token, lambda _: "***")
    for declared in (Any, Stub) if type(held) is Stub else (Any,):
        schema = holder(list[declared], converter)
        assert schema.dump(schema.native([held])) == {"x": [sent]}


def test_a_dataclass_is_a_row_where_an_attrs_class_is():
    point = dataclasses.make_dataclass("Point", [("x", int), ("y", int)])
    converter = cattrs.Converter(unstruct_strat=cattrs.UnstructureStrategy.AS_TUPLE)
    schema = AttrsSchema(point, converter)
    assert value(schema, [1, 2]) == point(1, 2)
    assert schema.dump(point(1, 2)) == [1, 2]
