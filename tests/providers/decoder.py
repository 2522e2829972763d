"""A second judge of strict mode: llguidance, a real constrained decoder, with dice for a model."""

import json
import random
import re
import string

from jsonschema import Draft202012Validator
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

from standard_tool import Toolset

_MOVED = "Must also satisfy: "
# RFC 3339 allows what Python has no value for: a leap second, and millions of years.
# JSON allows a number past any float.
_beyond_python = re.compile(
    r':[0-9]{2}:60|"P[0-9YMWDTH]*[0-9]{7}|[0-9][eE][+]?[0-9]{3,}[,\]}]'
).search


class _Bytes:
    """A tokenizer with one token for each byte, and one that ends the text."""

    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")
    eos_token_id = 256
    bos_token_id = None
    special_token_ids = (256,)

    def __call__(self, text):
        return list(text)


_TOKENIZER = LLTokenizer(TokenizerWrapper(_Bytes()))
# The odds of each byte. Those that end a value are likely, so that samples stay short.
_ODDS = dict.fromkeys(range(0x20, 0x7F), 1e-6)
_ODDS |= dict.fromkeys(string.ascii_letters.encode() + b"0123456789-", 1)
_ODDS |= dict.fromkeys(b"0129{[", 4) | dict.fromkeys(b'",]}', 20) | dict.fromkeys(b"eE", 0.01)


def grammar(schema):
    """Compile a schema, with every keyword enforced."""
    compiled = LLMatcher.grammar_from_json_schema(schema, {"whitespace_flexible": False})
    fault = LLMatcher.validate_grammar(compiled, _TOKENIZER)
    assert not fault, fault
    return compiled


def sample(matcher, dice):
    """Write one JSON text that the decoder allows."""
    matcher.reset()
    text = bytearray()
    while not matcher.is_accepting():
        allowed = [byte for byte, bias in enumerate(matcher.compute_logit_bias()[:256]) if bias]
        [byte] = dice.choices(allowed, [_ODDS.get(byte, 1e-9) for byte in allowed])
        assert matcher.consume_token(byte), matcher.get_error()
        text.append(byte)
    return text.decode()


def _with_described_constraints(node):
    """Put back, as keywords, what a schema says only in its descriptions."""
    if isinstance(node, list):
        return list(map(_with_described_constraints, node))
    if not isinstance(node, dict):
        return node
    result = {key: _with_described_constraints(value) for key, value in node.items()}
    if isinstance(words := node.get("description"), str):
        lines = [line for line in words.splitlines() if line.startswith(_MOVED)]
        result["allOf"] = [json.loads(line.removeprefix(_MOVED)) for line in lines] or [True]
    return result


def _repeats_a_key(data):
    if not isinstance(data, list):
        return isinstance(data, dict) and any(map(_repeats_a_key, data.values()))
    keys = [item["key"] for item in data if isinstance(item, dict) and "key" in item]
    return len(set(keys)) < len(keys) or any(map(_repeats_a_key, data))


def round_trip(provider, tool, samples):
    """Run samples of a tool's strict schema, and give each with its result.

    A decoder reads no descriptions, so a sample that breaks one is passed over.
    """
    schema = provider.schema_of(tool, strict=True)
    matcher = LLMatcher(_TOKENIZER, grammar(schema))
    described = Draft202012Validator(_with_described_constraints(schema))
    results, dice, accepted = [], random.Random(0), []
    tools = Toolset([tool], repair=False, hooks=[accepted.append])
    for _ in range(samples * 100):
        arguments = json.loads(written := sample(matcher, dice))
        if described.is_valid(arguments) and not (
            _repeats_a_key(arguments) or _beyond_python(written)
        ):
            text = provider.call(tools, tool.name, arguments)
            assert not accepted[-1].result.is_error, (text, written)
            results.append((arguments, accepted[-1].result.data))
        if len(results) == samples:
            return results
    raise AssertionError(f"too few samples of {tool.name} keep to its descriptions")
