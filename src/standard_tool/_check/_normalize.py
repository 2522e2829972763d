"""Normalizes what JSON Schema leaves open, so that no library has to: 5.0 or 5, `z` or `Z`.

Most places in a schema never need this, so the schema is lazily compiled into steps that visit only
the places that can.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cache, cached_property, partial, reduce
from itertools import chain, compress, count, repeat
from typing import Any

from standard_tool._check import messages
from standard_tool._check._parts import Part, all_of, chooser, ranked
from standard_tool._json import INEXACT, STACK_EXHAUSTED, InvalidData, is_short, member_order
from standard_tool._jsonschema import Place, formats, hints, reachable, subschemas
from standard_tool.spec import Issue

Step = Callable[[Any], Any]
"""Returns the normalized value: the same object if nothing changes, or else a copy."""

# A float counts as an integer here, since a whole one may be.
_JSON_TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "integer"}
# With more properties to visit than this, going through the keys that were sent is quicker.
_FEW = 12
_OBJECTS = frozenset({dict})
_is_too_fine = re.compile(r"\.[0-9]{6}0*[1-9]").search


class _Plan(dict[type, Step | None]):
    """The step for each class of value at one place, if it needs one."""

    def __init__(self, compile_step: Callable[[type], Step | None]) -> None:
        self._compile_step = compile_step

    def __missing__(self, kind: type) -> Step | None:
        return self.setdefault(kind, self._compile_step(kind) if kind in _JSON_TYPES else None)

    @cached_property
    def named(self) -> list[tuple[str, "_Plan"]]:
        """The keys to visit in an object, each with its plan, if the object needs nothing else."""
        step = self[dict]
        return step.args[0] if isinstance(step, partial) and step.func is _visit else []


_SKIP = _Plan(lambda kind: None)


def _visit(plans: Iterable[tuple[Any, _Plan]], data: Any) -> Any:
    """Normalize the value at each of these keys or indexes by its plan. A key may be absent."""
    result = data
    value_at = data.get if type(data) is dict else data.__getitem__
    for key, plan in plans:
        if step := plan[type(value := value_at(key))]:
            try:
                normalized = step(value)
            except InvalidData as error:
                raise error.under(key) from None
            if normalized is not value:
                result = data.copy() if result is data else result
                result[key] = normalized
    return result


def _visit_items(plan: _Plan, items: list[Any]) -> Any:
    """Normalize an array of any length. No Python code runs for an item that needs nothing."""
    if plan.named and _OBJECTS.issuperset(map(type, items)):  # These are searched key by key.
        suspects: set[int] = set()
        for key, inner in plan.named:
            kinds = map(type, map(dict.get, items, repeat(key)))
            suspects.update(compress(count(), map(inner.__getitem__, kinds)))
        indexes: Iterable[int] = sorted(suspects)
    else:
        indexes = compress(count(), map(plan.__getitem__, map(type, items)))
    return _visit(zip(indexes, repeat(plan)), items)


class Normalizer:
    """Normalizes the input, or the output, of one schema. Invalid values are left for the check.

    Output also gets wire names, loses its undeclared keys and has its sets sorted. If normalizing
    would merge or round values, `InvalidData` is raised.

    Integers and closed objects are everywhere, and seldom need changing. A normalizer that is not
    `thorough` skips them, so use it only on data in which a fast test checks them.

    A value that fits several branches of a union is left as it is if `is_normal(union, value)`,
    which says that one of them takes it unchanged. It may be text that only looks like a time.
    """

    def __init__(
        self, root: Part, is_normal: Callable[[Part, Any], bool], *, output: bool, thorough: bool
    ) -> None:
        self._output = output
        self._thorough = thorough
        self._is_normal = is_normal
        self._needs_visit = self._leading_to_work(root)
        self._plan_of = cache(lambda node: _Plan(partial(self._step, node)))
        self._root = self._plan(root)

    def normalize(self, data: Any, part: Part | None = None) -> Any:
        """Normalize data for the whole schema, or for one `part` of it."""
        try:
            step = (self._root if part is None else self._plan(part))[type(data)]
            return step(data) if step else data
        except RecursionError:
            raise InvalidData(STACK_EXHAUSTED) from None

    @cached_property
    def keys_read(self) -> list[str]:
        """The only keys whose values matter, if the data is an object. Empty if any may."""
        return [key for key, _ in self._root.named]

    def _leading_to_work(self, root: Part) -> set[Part]:
        parents = defaultdict(list)

        def children(part: Part) -> list[Part]:
            own = [part.at(*keys) for keys, _ in subschemas(part.schema) if keys[0] != "$defs"]
            for child in (found := own + part.conjuncts):
                parents[child].append(part)
            return found

        having_work = filter(self._has_work, reachable([root], children))
        return set(reachable(having_work, parents.__getitem__))

    def _has_work(self, part: Part) -> bool:
        schema = part.schema
        if hints.PARSED in schema or hints.STRIP in schema or schema.get(hints.RESERVED):
            return True
        if self._thorough and (_wants_integer(part) or self._declared_keys(part)):
            return True
        if self._output:
            return hints.UNORDERED in schema or hints.WITHHELD in schema or _is_decimal(part)
        return may_merge_items(part)

    def _plan(self, node: Part) -> _Plan:
        return _SKIP if self._needs_visit.isdisjoint(node.whole) else self._plan_of(node)

    def _step(self, node: Part, kind: type) -> Step | None:
        """The step for values of one class, which may have to choose among branches first."""
        choosers: dict[tuple[Part, str], Callable[[Any], Part | None]] = {}
        is_fixed = True

        def candidates(part: Part) -> list[Part]:
            nonlocal is_fixed
            found = part.conjuncts + part.conditionals
            for keyword, branches in part.unions.items():
                fitting = self._taking(kind, branches)
                by_fit = partial(self._branch_to_apply, part)
                choosers[part, keyword] = chooser(fitting, _JSON_TYPES[kind], by_fit)
                is_fixed &= len(fitting) < 2
                found += fitting
            is_fixed &= not part.conditionals
            return found

        possible = reachable([node], candidates)
        if is_fixed:
            return self._own_step(all_of(possible), kind)
        step_of = cache(lambda parts: self._own_step(all_of(list(parts)), kind))

        def choose(data: Any) -> Any:
            parts = node.applying(data, lambda part, keyword: choosers[part, keyword](data))
            return step(data) if (step := step_of(tuple(parts))) else data

        return choose

    def _branch_to_apply(self, union: Part, branches: list[Part], data: Any) -> Part | None:
        likely = ranked(branches, data)
        fitting = [branch for branch in likely if branch.accepts(data)]
        if fitting[1:] and self._is_normal(union, data):
            return None
        return next(iter(fitting or likely), None)

    def _taking(self, kind: type, branches: list[Part]) -> list[Part]:
        """The branches that a value of this class may belong to."""
        fitting = [branch for branch in branches if _JSON_TYPES[kind] in branch.types]
        if not fitting and self._output and kind in (int, float):
            return list(filter(_is_decimal, branches))[:1]
        if kind is float and not self._output and any(map(_is_decimal, fitting)):
            # A float takes it before a decimal does.
            return [b for b in fitting if "number" in b.types and not _is_decimal(b)] or fitting
        return fitting

    def _own_step(self, node: Part, kind: type) -> Step | None:
        if kind is dict:
            keys = [_reserved_keys(node), self._declared_keys(node), self._map_keys(node)]
            return _chained([_withholding(node), *keys, self._values(node)])
        if kind is list:
            return _chained([self._items(node), self._set(node)])
        parts = node.whole
        if kind is str:
            names = _parsed_formats(parts)
            step = next((formats.NORMALIZERS[n] for n in names if n in formats.NORMALIZERS), None)
            return step if self._output or not step else partial(_to_the_microsecond, step)
        if self._output and any(_is_decimal(p) and "integer" not in p.types for p in parts):
            return str
        if kind is float and any(map(_is_decimal, parts)) and not self._output:
            return _unrounded
        if kind is float and any(map(_wants_integer, parts)):
            # A listed value can be no other integer.
            return _whole if self._output or node.members else _exactly_whole
        return None

    def _declared_keys(self, node: Part) -> Step | None:
        """Drop undeclared keys, and rename a result's attribute names to wire names.

        This is what keeps a field that the output schema leaves out from being sent.
        """
        drops = hints.STRIP in node.keywords
        if self._output and self._thorough:
            drops |= any(rest is False for rest in node.values_of("additionalProperties"))
        declared = [item for part in node.whole for item in part.own_properties.items()]
        wire_names = {
            inner.schema[hints.ATTRIBUTE]: name
            for name, inner in declared
            if self._output and hints.ATTRIBUTE in inner.schema
        }

        def step(data: dict[str, Any]) -> dict[str, Any]:
            if node.names.issuperset(data):
                return data
            result = {}
            for key, value in data.items():
                if key in node.names or any(part.declared(key) for part in node.whole):
                    result[key] = value
                elif key in wire_names and wire_names[key] not in data:
                    result[wire_names[key]] = value
                elif not drops:
                    result[key] = value
            return result

        return step if drops or wire_names else None

    def _map_keys(self, node: Part) -> Step | None:
        """Normalize the keys of a map, and refuse two that parse to the same value."""
        names = node.under("propertyNames")
        if (plan := self._plan(names)) is _SKIP:
            return None
        value_of = str if self._output else _parsed_value(names) or str

        def step(data: dict[str, Any]) -> dict[str, Any]:
            result, values = {}, set()
            keys = _visit(zip(data, repeat(plan)), {key: key for key in data})
            for sent, key in keys.items():
                if (value := value_of(key)) in values:
                    raise InvalidData(Issue(messages.SAME_KEY, (sent,)))
                values.add(value)
                result[key] = data[sent]
            return result

        return step

    def _values(self, node: Part) -> Step | None:
        if "patternProperties" in node.keywords:
            return lambda data: _visit([(k, self._plan(node.inside(k))) for k in data], data)
        plans = {name: self._plan(inner) for name, inner in node.properties.items()}
        named = [(name, plan) for name, plan in plans.items() if plan is not _SKIP]
        rest = self._plan(node.under("additionalProperties"))
        if rest is not _SKIP or len(named) > _FEW:
            return lambda data: _visit([(key, plans.get(key, rest)) for key in data], data)
        return partial(_visit, named) if named else None

    def _items(self, node: Part) -> Step | None:
        *plans, rest = [self._plan(node.inside(i)) for i in range(node.positions + 1)]
        if all(plan is _SKIP for plan in plans):
            return None if rest is _SKIP else partial(_visit_items, rest)

        def step(data: list[Any]) -> Any:
            return _visit(zip(range(len(data)), chain(plans, repeat(rest)), strict=False), data)

        return step

    def _set(self, node: Part) -> Step | None:
        """Sort an output set. In an input set, refuse two items that parse to the same value."""
        if hints.UNORDERED not in node.keywords:
            return None
        if self._output:
            return _sorted
        value_of, merges = _parsed_value(node.inside(0)), any(map(may_merge_items, node.whole))

        def step(data: list[Any]) -> list[Any]:
            if value_of and len(set(map(value_of, map(str, data)))) < len(data):
                raise InvalidData(Issue(messages.SAME_ITEM))
            if merges and any(type(item) is bool and data.count(item) > 1 for item in data):
                raise InvalidData(Issue(messages.SAME_ITEM))
            return data

        return step if any(node.values_of("uniqueItems")) else None


def _withholding(node: Part) -> Step | None:
    names = set().union(*node.values_of(hints.WITHHELD))
    return (lambda data: {k: v for k, v in data.items() if k not in names}) if names else None


def _chained(steps: list[Step | None]) -> Step | None:
    def then(first: Step, second: Step) -> Step:
        return lambda data: second(first(data))

    needed = list(filter(None, steps))
    return reduce(then, needed) if needed else None


def _reserved_keys(node: Part) -> Step | None:
    reserved = [key for keys in node.values_of(hints.RESERVED) for key in keys]

    def step(data: dict[str, Any]) -> dict[str, Any]:
        if issues := [Issue(messages.RESERVED, (key,)) for key in reserved if key in data]:
            raise InvalidData(*issues)
        return data

    return step if reserved else None


def _to_the_microsecond(normalize: Step, text: str) -> Any:
    if (normalized := normalize(text)) != text and _is_too_fine(text):
        raise InvalidData(Issue(messages.TOO_FINE))
    return normalized


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number


def _exactly_whole(number: float) -> float:
    # A float keeps 15 digits of whatever was written, so 1e20 is that integer and no other.
    if abs(number) >= INEXACT and Decimal(f"{number:.15g}") != int(number):
        raise InvalidData(Issue(messages.INEXACT_INTEGER))
    return int(number) if number.is_integer() else number


def _unrounded(number: float) -> float:
    """Refuse a decimal that another parser may have rounded before it got here."""
    if not is_short(number):
        raise InvalidData(Issue(messages.ROUNDED))
    return number


def _sorted(items: list[Any]) -> list[Any]:
    is_text = {str}.issuperset(map(type, items))
    ordered = sorted(items, key=None if is_text else member_order)
    return items if ordered == items else ordered


def _parsed_formats(parts: Iterable[Part]) -> list[str]:
    parsed = (part.schema for part in parts if hints.PARSED in part.schema)
    return [str(schema.get("format", schema[hints.PARSED])) for schema in parsed]


def _parsed_value(node: Part) -> Callable[[str], Any] | None:
    """How a library parses a string here, or None if it keeps the string."""
    names = _parsed_formats(node.alternatives)
    return partial(formats.parsed_value, names) if names else None


def may_merge_items(node: Place) -> bool:
    """Whether a set may hold both `true` and `1`, which are one item to Python."""
    if hints.UNORDERED not in node.schema:
        return False
    return "items" not in node.schema or {"boolean", "integer"} <= node.at("items").types


def _is_decimal(node: Part) -> bool:
    return node.schema.get("format") == "decimal"


def _wants_integer(node: Part) -> bool:
    if node.schema.get("type") == "number":
        return False
    if node.own_members is not None:
        return any(type(member) is int for member in node.own_members)
    return "type" in node.schema and "integer" in node.types and "number" not in node.types
