import os
from pathlib import Path

import pytest

os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    FASTMCP_CHECK_FOR_UPDATES="off",
    FASTMCP_TELEMETRY_MODE="off",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    OTEL_SDK_DISABLED="true",
    DO_NOT_TRACK="1",
)


def pytest_addoption(parser):
    parser.addoption("--public-data", type=Path, help="the folder of public test files")


@pytest.fixture(scope="session")
def public_data(request):
    return request.config.getoption("--public-data") or pytest.fail("pass --public-data FOLDER")
