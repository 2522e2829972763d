"""Django's settings for the tests: one SQLite file, which every thread can open."""

import atexit
import tempfile
from pathlib import Path

import django
from django.conf import settings


def setup():
    if settings.configured:
        return
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": Path(folder.name, "test.db")}
    settings.configure(
        DATABASES={"default": database},
        DEFAULT_AUTO_FIELD="django.db.models.AutoField",
        INSTALLED_APPS=["tests.bridges"],
        ROOT_URLCONF="tests.bridges.test_drf",
        TIME_ZONE="UTC",
        USE_TZ=True,
    )
    django.setup()
