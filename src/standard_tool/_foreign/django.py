"""Ends Django's database connections as the end of a request does. Django is never imported.

Django opens a connection for each thread, unasked, so whoever starts a thread has to close it.
"""

import sys
from collections.abc import Awaitable
from typing import Any


def connections() -> Any:
    """Django's `connections`, or None if nothing has used them yet."""
    # The module has no `connections` while another thread is importing it.
    found = getattr(sys.modules.get("django.db"), "connections", None)
    return found if found is not None and "settings" in vars(found) else None


def uses_database_server() -> bool:
    """Whether each thread may hold one of a server's limited connections."""
    databases = getattr(connections(), "settings", {}).values()
    return any(not each["ENGINE"].endswith(("sqlite3", "dummy")) for each in databases)


def close_connections(*, only_old: bool = True) -> None:
    """Close this thread's connections: all, or those that are broken or past `CONN_MAX_AGE`."""
    if (opened := connections()) is None:
        return
    for connection in opened.all(initialized_only=True):
        if not only_old:
            connection.close()
        elif not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()


def recovery_from(error: BaseException) -> Awaitable[None] | None:
    """After a database error in an async handler: the async ORM queries in a thread of its own."""
    database_error = getattr(sys.modules.get("django.db"), "Error", ())
    if isinstance(error, database_error) or isinstance(error.__context__, database_error):
        return sys.modules["asgiref.sync"].sync_to_async(close_connections)()  # type: ignore[no-any-return]
    return None
