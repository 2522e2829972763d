"""Every case, named `rule/Model.field/what`. Messages are literals, since they are the contract."""

from standard_tool.conformance._cases import (
    composition,
    directions,
    inputs,
    limits,
    outputs,
    repairs,
    schemas,
    threads,
    validators,
)
from standard_tool.conformance._findings import RULES

_MODULES = (inputs, validators, schemas, outputs, repairs, limits, directions, composition, threads)
_ALL = [case for module in _MODULES for case in module.cases()]
BY_NAME = {case.name: case for case in sorted(_ALL, key=lambda case: list(RULES).index(case.rule))}
assert len(BY_NAME) == len(_ALL), "two cases have one name"

CASES = tuple(BY_NAME)

CAPABILITIES = {
    "aliases": ["*/Order.userId/*its Python name"],
    "sets": ["*/Extras.tags/*"],
    "unions": ["*/Extras.ref/*", "*/Extras.method/*"],
    "unknown-key setting": ["*/Loose*"],
    "one-way fields": ["*/Account*"],
    "field validators": ["validators/Trip/a field's message is at the field"],
    "validators": ["validators/Trip/run once*", "validators/Trip/a *", "precheck/Item/*"],
    "Python values": ["values/*", "output/Order.userId/*"],
}
"""What a library may be unable to express, and the cases that need it."""
