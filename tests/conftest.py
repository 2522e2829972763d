import os
from pathlib import Path

import pytest

from tests.offline import TELEMETRY_OFF

os.environ.update(TELEMETRY_OFF)


def pytest_addoption(parser):
    parser.addoption("--public-data", type=Path, help="the folder of public test files")


@pytest.fixture(scope="session")
def public_data(request):
    return request.config.getoption("--public-data") or pytest.fail("pass --public-data FOLDER")
