import pytest

from tests.frameworks.loops import HOSTS, LOOPS


@pytest.fixture(params=HOSTS)
def loop(request):
    return LOOPS[request.param]
