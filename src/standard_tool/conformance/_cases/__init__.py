"""Every case, named `rule/Model.field/what`. Messages are literals, since they are the contract."""

from standard_tool.conformance._cases import (
    composition,
    directions,
    inputs,
    limits,
    outputs,
    repairs,
    schemas,
    validators,
)
from standard_tool.conformance._findings import RULES

_ALL = [
    case
    for module in (inputs, validators, schemas, outputs, repairs, limits, directions, composition)
    for case in module.cases()
]
BY_NAME = {case.name: case for case in sorted(_ALL, key=lambda case: list(RULES).index(case.rule))}
assert len(BY_NAME) == len(_ALL), "two cases have one name"

CASES = tuple(BY_NAME)
