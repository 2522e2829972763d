"""The call that is running, for code at any layer that has no reference to it."""

from contextvars import ContextVar
from typing import Any

current_run: ContextVar[Any] = ContextVar("standard_tool.current_run", default=None)
"""The `Run`, or None. One variable serves every need, since setting each takes 8% of a call."""
