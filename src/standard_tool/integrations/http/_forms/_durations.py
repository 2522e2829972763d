"""A length of time as a person writes it, `1h 30m`, and as a tool takes it, `PT1H30M`."""

import re

_in_words = re.compile(
    r"(?=.)(?:(\d+) ?d(?:ays?)? ?)?(?:(\d+) ?h(?:ours?)? ?)?"
    r"(?:(\d+) ?m(?:in(?:ute)?s?)? ?)?(?:(\d+(?:\.\d+)?) ?s(?:ec(?:ond)?s?)?)?"
).fullmatch
_in_iso = re.compile(r"P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?").fullmatch


def iso_duration(text: str) -> str:
    """The ISO 8601 form of `text`; else `text` itself, for the check to judge."""
    parts = _in_words(text.lower())
    return "P{}DT{}H{}M{}S".format(*parts.groups("0")) if parts else text


def duration_in_words(text: str) -> str:
    """What `iso_duration` undoes. One that is negative, or has months or years, stays as it is."""
    if not (parts := _in_iso(text)):
        return text
    counts = zip(parts.groups(), "dhms", strict=True)
    return " ".join(count + unit for count, unit in counts if count)
