import gc
import os
import runpy
from pathlib import Path

import pytest

from tests.offline import TELEMETRY_OFF

STARTUP = Path(__file__).with_name("startup")
# These files come first, so that no worker starts one when the others are about to finish.
SLOW = ("test_docs.py", "test_bad_input.py", "test_released.py")

runpy.run_path(STARTUP / "sitecustomize.py")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), str(STARTUP)]))
os.environ.update(TELEMETRY_OFF)


def pytest_addoption(parser):
    parser.addoption("--public-data", type=Path, help="the folder of public test files")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in SLOW)


def pytest_collection_finish():
    # The modules stay to the end, so the collector need not walk them again.
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def public_data(request):
    return request.config.getoption("--public-data") or pytest.fail("pass --public-data FOLDER")
