"""The calls that are timed: for each, the arguments and a handler in every library."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pydantic

from benchmarks.models import FLAT, ITEM, MODELS, ORDER, AttrsFlat, MarshmallowFlat, Units


async def plain(city: str, days: int, units: Units, hourly: bool, min_rain: float) -> dict:
    return {"city": city, "days": days}


async def bounded(
    city: Annotated[str, pydantic.Field(min_length=1)],
    days: Annotated[int, pydantic.Field(ge=1, le=14)],
    units: Units,
    hourly: bool,
    min_rain: float,
) -> dict:
    return {"city": city, "days": days}


async def attrs_flat(query: AttrsFlat) -> dict:
    return {"city": query.city, "days": query.days}


async def marshmallow_flat(query: MarshmallowFlat) -> dict:
    return {"city": query["city"], "days": query["days"]}


def blocking(city: str, days: int, units: Units, hourly: bool, min_rain: float) -> dict:
    return {"city": city, "days": days}


@dataclass
class Cat:
    kind: Literal["cat"]
    lives: int


@dataclass
class Dog:
    kind: Literal["dog"]
    tricks: list[str]


async def either(pet: Cat | Dog, id: int | str) -> dict:
    return {"kind": pet.kind, "id": id}


def echo(model):
    async def echo(value):
        """Give the input back."""
        return value

    echo.__annotations__ = {"value": model, "return": model}
    return echo


def echoes(shape):
    return {library: echo(models[shape]) for library, models in MODELS.items()}


@dataclass
class Case:
    arguments: Any
    handlers: dict
    """By library. pydantic-ai runs the one under `peer`."""
    peer: str = "pydantic"
    hooks: tuple = ()


MAIN = {
    "Five parameters": Case(
        FLAT,
        {
            "msgspec": plain,
            "pydantic": bounded,
            "attrs": attrs_flat,
            "marshmallow": marshmallow_flat,
        },
        peer="msgspec",
    ),
    "20 nested items": Case(ORDER, echoes("nested")),
    "With a time to normalise": Case(
        ORDER | {"at": "2026-03-01T09:30:00.000+00:00"}, echoes("timed")
    ),
    "With a 3.0 for an integer": Case(
        ORDER | {"items": [ITEM] * 19 + [ITEM | {"qty": 3.0}]}, echoes("nested")
    ),
    "With a set": Case(ORDER | {"tags": ["gift", "urgent", "fragile"]}, echoes("tagged")),
}
OTHERS = {
    "A sync handler": Case(FLAT, {"msgspec": blocking}, "msgspec"),
    "A plain union": Case(
        {"pet": {"kind": "dog", "tricks": ["sit"]}, "id": "a1"}, {"msgspec": either}, "msgspec"
    ),
    "A repaired call": Case(FLAT | {"days": "3"}, {"msgspec": plain}, "msgspec"),
    "One hook": Case(FLAT, {"msgspec": plain}, "msgspec", hooks=(lambda call: None,)),
}
