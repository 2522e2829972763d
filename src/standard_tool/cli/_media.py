"""Save a result's media as files."""

import os
from itertools import count
from pathlib import Path

from standard_tool._attachments import safe_file_name
from standard_tool._schemas import Media
from standard_tool.cli._targets import UsageError


def prepare_folder(name: str) -> Path:
    """Make the folder before the tool runs, so that a mistake in its name loses no result."""
    folder = Path(os.path.expanduser(name))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot save media in the folder {name!r}: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise UsageError(f"cannot save media in the folder {name!r}: it is not writable")
    return folder


def save(media: Media, folder: Path) -> Path:
    """Write a new file, with a number in its name if that name is taken."""
    wanted = path = folder / safe_file_name(media)
    numbers = count(2)
    while True:
        try:
            with path.open("xb") as file:
                file.write(media.data)
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
        else:
            return path
