"""A JSON Schema from outside, made fit for the check: within limits, and free of our hints.

The limits refuse what would make the engine, or a walk of ours, hang or abort the process.
"""

from contextlib import suppress
from itertools import islice

from standard_tool._json import Limits
from standard_tool._jsonschema import hints
from standard_tool._jsonschema._canonical import plain
from standard_tool._jsonschema._drafts import upgrade
from standard_tool._jsonschema._embed import fresh_name
from standard_tool._jsonschema._merge import UNEVALUATED
from standard_tool._jsonschema._refs import IDENTIFIERS, keys_of, localize, pointer, resolve
from standard_tool._jsonschema._walk import IN_PLACE, Schema, subschemas, transform, walk
from standard_tool.errors import SchemaError

_LIMITS = Limits(max_bytes=2**24, max_depth=200)
_MAX_SUBSCHEMAS = 100_000
# Compiling takes time in the square of this.
_MAX_TARGETS = 10_000
_MAX_CHAIN = 200
# The engine remembers what a reference gave, except while it goes round a loop.
_MAX_LOOP_STEPS = 100_000
# Each of these can double the engine's work.
_MAX_NESTED_UNEVALUATED = 10
_MAX_DYNAMIC_NAMES = 8
_SAME_VALUE = IN_PLACE | {"not"}
_REREAD = IN_PLACE | {"contains"}


def adopt(schema: Schema, *, ecma: bool = True) -> Schema:
    """Copy an outside schema of any draft as draft 2020-12, or raise `SchemaError` past a limit.

    Nothing is compiled, and malformed keywords are left for compiling to report. With `ecma`, its
    patterns get a hint that they mean what ECMA-262 says, as the specification has it.
    """
    _subschemas_of(schema)  # First of all, since dicts that are shared can be endless to walk.
    nodes = _subschemas_of(document := upgrade(plain(schema, _LIMITS)))
    keywords = set[str]().union(*nodes)
    if not keywords.isdisjoint(("$ref", "$dynamicRef")):
        document = _with_sound_references(document, nodes, keywords)
    if keywords & UNEVALUATED and _nested_unevaluated(document) > _MAX_NESTED_UNEVALUATED:
        raise _over(
            f"nests over {_MAX_NESTED_UNEVALUATED} unevaluatedProperties or unevaluatedItems"
        )
    if keywords.isdisjoint({*hints.HIDDEN, "pattern", "patternProperties", "$ref"}):
        return document

    def rehint(node: Schema) -> Schema:
        node = {keyword: value for keyword, value in node.items() if keyword not in hints.HIDDEN}
        has_pattern = "pattern" in node or "patternProperties" in node
        return node | {hints.ECMA: True} if ecma and has_pattern else node

    return transform(document, rehint)


def _over(cause: str) -> SchemaError:
    return SchemaError(f"the schema is too costly to check: it {cause}; simplify it")


def _subschemas_of(schema: Schema, room: int = _MAX_SUBSCHEMAS) -> list[Schema]:
    found = [schema]
    for node in islice(found, room + 1):
        found += [subschema for _, subschema in subschemas(node)]
        if len(found) > room:
            raise _over(f"has over {_MAX_SUBSCHEMAS:,} subschemas")
    return found


def _with_sound_references(document: Schema, nodes: list[Schema], keywords: set[str]) -> Schema:
    """Refuse references that cost too much. Those that lead out of the subschemas are mended."""
    if (
        len({str(node["$dynamicAnchor"]) for node in nodes if "$dynamicAnchor" in node})
        > _MAX_DYNAMIC_NAMES
    ):
        raise _over(f"has over {_MAX_DYNAMIC_NAMES} names in $dynamicAnchor")
    local = document
    if not keywords.isdisjoint(IDENTIFIERS):
        with suppress(AttributeError, TypeError, ValueError):  # Malformed: compiling says how.
            local = localize(transform(document, _as_static))
    gathered = _gathered(local)
    _Chains(gathered).refuse_long_ones()
    return document if gathered is local or "$dynamicRef" in keywords else gathered


def _as_static(node: Schema) -> Schema:
    if "$dynamicRef" in node:
        node["allOf"] = [*node.get("allOf", ()), {"$ref": node.pop("$dynamicRef")}]
    return node


def _target(root: Schema, node: Schema) -> Schema | None:
    with suppress(SchemaError):
        if isinstance(ref := node.get("$ref"), str) and isinstance(
            found := resolve(root, ref), dict
        ):
            return found
    return None


def _gathered(root: Schema) -> Schema:
    """Copy into `$defs` each target that lies under an unknown keyword, where no walk goes."""
    nodes = _subschemas_of(root)
    known = set(map(id, nodes))
    own = root.get("$defs", {})
    definitions = dict(own) if isinstance(own, dict) else {}
    moved: dict[str, str] = {}
    seen = set()
    for node in nodes:
        if not isinstance(ref := node.get("$ref"), str) or ref in seen:
            continue
        seen.add(ref)
        if len(seen) > _MAX_TARGETS:
            raise _over(f"refers to over {_MAX_TARGETS:,} definitions")
        if (target := _target(root, node)) is not None and id(target) not in known:
            definitions[name := fresh_name(keys_of(ref)[-1], definitions)] = target
            moved[ref] = pointer(("$defs", name))
            nodes += _subschemas_of(target, _MAX_SUBSCHEMAS - len(nodes))

    def repoint(node: Schema) -> Schema:
        return node | {"$ref": moved[node["$ref"]]} if str(node.get("$ref")) in moved else node

    return transform({**root, "$defs": definitions}, repoint) if moved else root


class _Chains:
    """Follows the subschemas that apply to one and the same value, as the engine will."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._lengths: dict[int, int] = {}
        self._following: dict[int, list[Schema]] = {}
        self._in_loops: set[int] = set()
        self._open: set[int] = set()
        self._room = _MAX_LOOP_STEPS

    def refuse_long_ones(self) -> None:
        for _, node in walk(self._root):
            if ("$ref" in node or not _SAME_VALUE.isdisjoint(node)) and id(
                node
            ) not in self._in_loops:
                self._length(node)

    def _length(self, node: Schema) -> int:
        """The length of the longest chain from `node`. It is remembered unless it meets a loop."""
        if (identity := id(node)) in self._open:
            return 0
        length = self._lengths.get(identity, 0)
        if len(self._open) + length > _MAX_CHAIN:
            raise _over(
                f"has a chain of over {_MAX_CHAIN} $ref, allOf, anyOf or the like for one value"
            )
        if length:
            return length
        if len(self._open) == 1 and identity in self._in_loops:
            return 1  # Just another way into a loop that has been gone round.
        self._room -= identity in self._in_loops
        if self._room < 0:
            raise _over(f"has references that loop on one value for over {_MAX_LOOP_STEPS:,} steps")
        if (following := self._following.get(identity)) is None:
            following = [part for keys, part in subschemas(node) if keys[0] in _SAME_VALUE]
            following += filter(None, [_target(self._root, node)])
            self._following[identity] = following
        self._open.add(identity)
        length = 1 + max(map(self._length, following), default=0)
        self._open.remove(identity)
        if all(id(part) in self._lengths for part in following):
            self._lengths[identity] = length
        else:
            self._in_loops.add(identity)
        return length


def _nested_unevaluated(node: Schema) -> int:
    """How many times over the engine goes again through subschemas, to see what they evaluated."""
    rereads = bool(node.keys() & UNEVALUATED and node.keys() & _REREAD)
    return rereads + max((_nested_unevaluated(part) for _, part in subschemas(node)), default=0)
