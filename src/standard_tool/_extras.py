from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into one that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{error}. This needs the {extra!r} extra: install standard-tool[{extra}].",
            name=error.name,
        ) from error
