"""The marshmallow bridge on GitGuardian's client: custom fields, hooks and generated schemas."""

import json
import random

from marshmallow import Schema
from pygitguardian import models

from standard_tool import as_schema
from tests.real.support import sample, survey


def schema_classes():
    """Those that the module names, and those that it only attaches to its models."""
    members = list(vars(models).values())
    members += [type(model.SCHEMA) for model in members if hasattr(model, "SCHEMA")]
    classes = (cls for cls in members if isinstance(cls, type) and issubclass(cls, Schema))
    return list(dict.fromkeys(classes))


def full_sample(cls):
    """Data with every key, on which the package's own code works if it works on any."""
    schema = as_schema(cls).to_json_schema()
    samples = [sample(schema, random.Random(seed), fill=1) for seed in range(20)]
    return next((data for data in samples if not crashes(cls, data)), samples[0])


def crashes(cls, data):
    """Whether the package's own code fails on `data`, with no bridge involved."""
    try:
        cls().dump(cls().load(data))
    except (TypeError, ValueError):
        return True
    return False


def satisfy_hooks(cls, data):
    """Some fields are optional or nullable to the schema, yet its own hooks need a value."""
    return full_sample(cls) if crashes(cls, data) else data


def test_nearly_every_class_works_unchanged():
    classes = schema_classes()
    broken = [cls for cls in classes if crashes(cls, full_sample(cls))]
    usable = [cls for cls in classes if cls not in broken]
    result = survey(usable, as_schema, samples=12, adjust=satisfy_hooks)
    print(f"\npygitguardian: {result}")
    print("marshmallow itself fails on:", ", ".join(cls.__name__ for cls in broken))
    assert len(usable) > 50
    assert not result.failed
    assert result.share >= 0.98


def test_a_scan_result_makes_the_round_trip():
    match = {"match": "hunter2", "type": "password", "line_start": 3, "line_end": 3}
    found = {"type": "Generic Password", "policy": "Secrets detection", "matches": [match]}
    data = {"policy_break_count": 1, "policies": ["Secrets detection"], "policy_breaks": [found]}
    schema = as_schema(models.ScanResultSchema)
    value = schema.validate(data).value
    assert value.has_secrets
    assert schema.dump(value) == json.loads(value.to_json())
