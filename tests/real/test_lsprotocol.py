"""Every attrs class of lsprotocol, under the package's own converter."""

import random

import attrs
from cattrs.errors import BaseValidationError, StructureHandlerNotFoundError
from lsprotocol import converters, types

from standard_tool_bridges.attrs import AttrsSchema
from tests.real.support import comes_back, sample, survey

CONVERTER = converters.get_converter()


def is_decodable(cls):
    try:
        CONVERTER.get_structure_hook(cls)
    except StructureHandlerNotFoundError:
        return False
    return True


ALL = {cls for cls in vars(types).values() if isinstance(cls, type) and attrs.has(cls)}
CLASSES = sorted(filter(is_decodable, ALL), key=lambda cls: cls.__name__)


def test_the_classes_that_its_converter_can_decode():
    lossy = set()

    def same(cls, sent, dumped):
        if comes_back(sent, dumped):
            return True
        lossy.add(cls.__name__)
        return dumped == CONVERTER.unstructure(CONVERTER.structure(sent, cls))

    result = survey(CLASSES, lambda cls: AttrsSchema(cls, CONVERTER), usual=True, same=same)
    print(f"{result}\nThe package's own hooks lose keys in: {sorted(lossy)}")
    assert len(CLASSES) > 500
    assert not result.failed
    assert result.share - len(lossy) / len(CLASSES) >= 0.98


def test_unusual_data_gets_the_converters_own_verdict_and_value():
    """Its union hooks go by the keys present, so a null or a missing tag misleads them."""
    for cls in CLASSES:
        schema, rng = AttrsSchema(cls, CONVERTER), random.Random(cls.__name__)
        advertised = schema.to_json_schema()
        for data in (sample(advertised, rng) for _ in range(3)):
            result = schema.validate(data)
            try:
                expected = CONVERTER.structure(data, cls)
            except BaseValidationError:
                assert result.issues, data
            else:
                assert (result.issues, result.value) == (None, expected), data
