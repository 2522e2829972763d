"""Tool names: aliases that every provider takes, and the name that a model meant.

An alias is a name's letters and digits plus a hash of the whole name. It depends on other names
only if it would collide with one. So it is the same in any subset of the tools, and can be mapped
back without knowing which provider it was sent to.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Collection, Container
from itertools import count

from standard_tool._check import messages

_is_accepted_everywhere = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}").fullmatch
_MAX_STEM = 57  # With the hash, 64 characters.
# Models leak these from their chat templates: `functions.pin`, `functions.pin:0`, `pin<|channel|>`.
_DECORATED_NAME = r"\s*(?:(?:functions?|tools?|default_api)[.:/])?(.+?)(?::[0-9]+|<\|.*|\(\))?\s*"
_LONGEST_NAME = 300


def digest(*parts: object) -> str:
    """Return 16 hexadecimal digits that are the same for equal JSON data, in every process."""
    try:
        text = json.dumps(parts, sort_keys=True, default=repr)
    except RecursionError:  # Arguments this deep never run, so they need not be told apart.
        text = repr(parts[0])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def aliases_for(names: Collection[str]) -> dict[str, str]:
    """Make an alias for each of `names` that some provider refuses."""
    taken = set(names)
    found = {}
    for name in sorted(name for name in names if not _is_accepted_everywhere(name)):
        unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))
        stem = f"_{stem}" if stem[:1].isdigit() else stem
        if len(stem) > _MAX_STEM:  # Long names often differ only in how they end.
            stem = f"{stem[: _MAX_STEM // 2]}_{stem[-(_MAX_STEM // 2) :]}"
        candidates = (f"{stem}_{digest(name, attempt)[:6]}" for attempt in count())
        found[name] = next(alias for alias in candidates if alias not in taken)
        taken.add(found[name])
    return found


def own_names(names: Collection[str]) -> dict[str, str]:
    """Map each of `names`, and each of their aliases, to the name itself."""
    return {name: name for name in names} | {a: name for name, a in aliases_for(names).items()}


def meant_name(name: object, names: Container[str]) -> str | None:
    """The one of `names` that `name` is, once the model's own prefix or suffix is removed."""
    if not isinstance(name, str) or len(name) > _LONGEST_NAME:
        return None
    match = re.fullmatch(_DECORATED_NAME, name)
    return match[1] if match and match[1] in names else None


def unknown_tool(name: object, names: list[str]) -> str:
    """The message for a name that no tool has."""
    name = name if isinstance(name, str) else ""
    # Any other prefix may mean another server's tool, so ours is only suggested.
    last = re.split(r"[.:/]|__", name[-_LONGEST_NAME:])[-1]
    likely = meant_name(name, names) or (last if last in names else None)
    return messages.unknown_tool(name, names, likely)
