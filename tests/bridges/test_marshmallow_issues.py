"""The messages of the user's validators, and their paths."""

import pytest
from marshmallow import (
    Schema,
    ValidationError,
    fields,
    post_load,
    validate as v,
    validates,
    validates_schema,
)

from standard_tool import Issue, as_schema


def even(number):
    if number % 2:
        raise ValidationError("must be even")


class Entry(Schema):
    value = fields.Int(validate=even)
    key = fields.Int(validate=even, data_key="theKey")


@pytest.mark.parametrize(
    ("field", "sent", "path"),
    [
        (fields.Int(validate=even), 1, ()),
        (fields.List(fields.Nested(Entry)), [{}, {"theKey": 1}], (1, "theKey")),
        (fields.Nested(Entry, many=True), [{}, {"value": 1}], (1, "value")),
        (fields.Tuple((fields.Str(), fields.Int(validate=even))), ["a", 1], (1,)),
        (fields.Dict(fields.Int(validate=even)), {"1": 0}, ("1",)),
        (fields.Dict(values=fields.Nested(Entry)), {"value": {"value": 1}}, ("value", "value")),
        (fields.Dict(values=fields.Int(validate=even)), {"_schema": 1}, ("_schema",)),
        (fields.Pluck(Entry, "key"), 1, ()),
        (fields.Pluck(Entry, "key", many=True), [2, 1], (1,)),
        (fields.Function(deserialize=even), 1, ()),
    ],
)
def test_a_message_is_at_its_wire_path(field, sent, path):
    result = as_schema(Schema.from_dict({"it": field})).validate({"it": sent})
    assert result.issues == (Issue("must be even", ("it", *path)),)


@pytest.mark.parametrize(
    ("error", "path"),
    [
        (ValidationError("no"), ()),
        (ValidationError("no", "key"), ("theKey",)),
        (ValidationError({"key": ["no"]}), ("theKey",)),
        (ValidationError({"theKey": "no"}), ("theKey",)),
        (ValidationError({"value": {"text": "no"}}), ("value",)),
    ],
)
@pytest.mark.parametrize("hook", [validates_schema, post_load])
def test_a_schema_level_message_is_at_its_object_or_the_field_it_names(hook, error, path):
    class Checked(Entry):
        @hook
        def refuse(self, data, **kwargs):
            raise error

    assert as_schema(list[Checked]).validate([{}]).issues == (Issue("no", (0, *path)),)


def test_indexes_are_kept_even_where_the_schema_drops_them():
    class Unindexed(Entry):
        class Meta:
            index_errors = False

    assert as_schema(Unindexed(many=True)).validate([{}, {"value": 1}]).issues[0].path == (
        1,
        "value",
    )
    assert not Unindexed.opts.index_errors


def test_validators_run_once_and_only_after_the_check():
    calls = []

    class Counted(Schema):
        n = fields.Int(validate=[v.Range(min=0), calls.append])

        @validates("n")
        def note(self, value, **kwargs):
            calls.append("hook")

    schema = as_schema(Counted)
    assert schema.validate({"n": -1}).issues
    assert schema.dump(schema.validate({"n": 1}).value) == {"n": 1}
    assert calls == [1, "hook"]


def test_any_other_exception_propagates():
    with pytest.raises(ZeroDivisionError):
        as_schema(fields.Int(validate=lambda number: 1 / number)).validate(0)
