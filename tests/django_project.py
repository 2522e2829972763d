"""Django's settings for the tests: one SQLite file, which every thread can open."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
from django.conf import settings


def setup():
    if settings.configured:
        return
    folder, owner = tempfile.mkdtemp(), os.getpid()
    # From Python 3.13, a forked worker runs the exit handlers too.
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(folder))
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder, "test.db")}
    settings.configure(
        DATABASES={"default": database},
        DEFAULT_AUTO_FIELD="django.db.models.AutoField",
        INSTALLED_APPS=["tests.bridges"],
        ROOT_URLCONF="tests.bridges.test_drf",
        TIME_ZONE="UTC",
        USE_TZ=True,
    )
    django.setup()
