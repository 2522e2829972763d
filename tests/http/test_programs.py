"""Forms that a program posts: with no token or cookie, and with only the entries that it needs."""

import json

import pytest

from tests.http.pages import BOOLEAN, INTEGER, NULL, STRING, array, post, record, site

MAIL = record("to", to=STRING, track={**BOOLEAN, "default": True})
OPTIONS = record(dry={**BOOLEAN, "default": False}, batch=INTEGER, skip=array(STRING))
CAREFUL = {**OPTIONS, "default": {"dry": True, "batch": 5, "skip": ["a"]}}
ONE_OR_MANY = {"anyOf": [STRING, INTEGER, array(STRING), NULL]}


@pytest.mark.parametrize(
    ("schema", "entries", "expected"),
    [
        (MAIL, {"x.to": "", "x.track": ""}, {}),
        (MAIL, {"x.to": "jo"}, {"x": {"to": "jo", "track": True}}),
        (MAIL, {"x.to": "jo", "x.track": "false"}, {"x": {"to": "jo", "track": False}}),
        (CAREFUL, {"x.dry": "", "x.batch": "", "x.skip": ""}, {}),
        (CAREFUL, {"x.batch": "7"}, {"x": {"dry": True, "batch": 7, "skip": ["a"]}}),
        (
            CAREFUL,
            {"x.dry": "false", "x.skip": "[]"},
            {"x": {"dry": False, "batch": 5, "skip": []}},
        ),
        (record(options=CAREFUL), {"x.options.dry": ""}, {}),
        (STRING, {"x": "a line\n"}, {"x": "a line\n"}),
        (STRING, {"x": "\n"}, {"x": "\n"}),
        (ONE_OR_MANY, {"x": "null"}, {"x": None}),
        (ONE_OR_MANY, {"x": "5"}, {"x": 5}),
        (ONE_OR_MANY, {"x": '"5"'}, {"x": "5"}),
        (ONE_OR_MANY, {"x": '["a"]'}, {"x": ["a"]}),
    ],
)
def test_what_the_handler_gets(schema, entries, expected):
    got = []
    response = post(site(record(x=schema), got.append), entries, follow_redirects=False)
    assert response.status_code == 200
    assert json.dumps(got) == json.dumps([expected])
