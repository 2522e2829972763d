"""The msgspec bridge on Telegram's Bot API: renames, UNSET, Raw, omitted defaults and cycles."""

import json

import msgspec
import pytest
from aiotgbot import api_types

from standard_tool import SchemaError, as_schema
from tests.real.support import survey

STRUCTS = [
    cls
    for cls in vars(api_types).values()
    if isinstance(cls, type) and issubclass(cls, msgspec.Struct) and cls is not msgspec.Struct
]


def is_decodable(cls):
    try:
        msgspec.json.Decoder(cls)
    except TypeError:
        return False
    return True


def test_the_classes_that_msgspec_can_decode():
    classes = list(filter(is_decodable, STRUCTS))
    result = survey(classes, as_schema)
    print(f"\naiotgbot, {len(STRUCTS)} Structs: {result}")
    assert len(classes) > 150
    assert not result.failed
    assert result.share >= 0.98


@pytest.mark.parametrize("cls", [cls for cls in STRUCTS if not is_decodable(cls)])
def test_each_of_the_rest_names_the_field_and_the_way_out(cls):
    reasons = "msgspec cannot decode this .*; change the|InputFile has no JSON form.*; use a type"
    with pytest.raises(SchemaError, match=rf"^\w+\.\w+: ({reasons})"):
        as_schema(cls)


def test_an_update_makes_the_round_trip():
    data = {
        "update_id": 10000,
        "message": {
            "message_id": 1365,
            "date": 1772357400,
            "chat": {"id": 1111111, "type": "private", "first_name": "Zoë"},
            "from": {"id": 1111111, "is_bot": False, "first_name": "Zoë"},
            "text": "/start",
            "entities": [{"type": "bot_command", "offset": 0, "length": 6}],
        },
    }
    schema = as_schema(api_types.Update)
    value = schema.validate(data).value
    assert value == msgspec.json.decode(json.dumps(data), type=api_types.Update)
    assert schema.dump(value) == data
