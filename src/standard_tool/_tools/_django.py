"""Ends Django's database connections as the end of a request does. Django is never imported."""

import sys
from collections.abc import Awaitable


def is_in_use() -> bool:
    return "django.db" in sys.modules


def close_connections(*, only_old: bool = True) -> None:
    """Close this thread's connections: all, or those that are broken or past `CONN_MAX_AGE`."""
    # The module has no `connections` while another thread is importing it.
    connections = getattr(sys.modules.get("django.db"), "connections", None)
    if connections is None or "settings" not in vars(connections):  # Nothing has used them yet.
        return
    for connection in connections.all(initialized_only=True):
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
