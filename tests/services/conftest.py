"""A PostgreSQL server of the tests' own, on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

# There is no standby, so a commit that asks for one is saved and then never acknowledged.
SETTINGS = """
listen_addresses = ''
unix_socket_directories = '{folder}'
fsync = off
synchronous_standby_names = 'absent'
synchronous_commit = local
"""


@pytest.fixture(scope="session")
def postgres():
    """The server's folder, which holds its socket and its `log`."""
    pg_ctl = shutil.which("pg_ctl") or pytest.fail("PostgreSQL's pg_ctl must be on PATH")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [pg_ctl, "--pgdata=data", "--silent", "--timeout=120", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        control("initdb", "-o", "--username=postgres --auth=trust --no-sync --locale=C -E UTF8")
        with Path(folder, "data/postgresql.conf").open("a") as file:
            file.write(SETTINGS.format(folder=folder))
        control("start", "--log=log")
        try:
            yield Path(folder)
        finally:
            control("stop", "--mode=immediate")
