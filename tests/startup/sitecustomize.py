"""Runs at the start of each Python that the tests start. conftest.py puts it on PYTHONPATH."""

import atexit
import gc

# The SDKs make millions of lasting objects. By default, the collector spends a quarter of a
# script's time on walking them: while they are imported, and again at exit.
gc.set_threshold(50_000)
atexit.register(gc.freeze)
