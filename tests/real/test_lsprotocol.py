"""Every attrs class of lsprotocol, under the package's own converter."""

import attrs
from cattrs.errors import StructureHandlerNotFoundError
from lsprotocol import converters, types

from standard_tool_bridges.attrs import AttrsSchema
from tests.real.support import survey

CONVERTER = converters.get_converter()


def is_decodable(cls):
    try:
        CONVERTER.get_structure_hook(cls)
    except StructureHandlerNotFoundError:
        return False
    return True


def test_the_classes_that_its_converter_can_decode():
    classes = {c for c in vars(types).values() if isinstance(c, type) and attrs.has(c)}
    classes = sorted(filter(is_decodable, classes), key=lambda cls: cls.__name__)
    result = survey(classes, lambda cls: AttrsSchema(cls, CONVERTER))
    print(result)
    assert len(classes) > 500
    assert not result.failed
    assert result.share >= 0.98
