"""The reference models as JSON Schema, spelt the way that people write it."""

from standard_tool.conformance import Suite


def closed(required, optional=None):
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
        "additionalProperties": False,
    }


def string(**keywords):
    return {"type": "string", **keywords}


def integer(**keywords):
    return {"type": "integer", **keywords}


def array(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def or_null(*schemas):
    return {"anyOf": [*schemas, {"type": "null"}], "default": None}


Item = closed(
    {
        "sku": string(pattern="^[A-Z]{3}-[0-9]+$", description="Stock code"),
        "title": string(minLength=2, maxLength=10),
        "qty": integer(minimum=1, maximum=100),
        "weight": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1000},
        "note": {"type": ["string", "null"]},
    },
    {
        "gift": {"type": "boolean", "default": False},
        "limit": integer(default=10),
        "coupon": or_null(string()),
    },
)
Event = closed(
    {
        "id": string(format="uuid"),
        "day": string(format="date"),
        "opens": string(format="time"),
        "starts": string(format="date-time"),
        "ends": string(format="date-time", pattern="([Zz]|[+-][0-9]{2}:[0-9]{2})$"),
        "price": {
            "type": ["number", "string"],
            "format": "decimal",
            "pattern": r"^-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?$",
        },
    }
)
Order = closed(
    {
        "userId": integer(),
        "items": array({"$ref": "#/$defs/Item"}, minItems=1, maxItems=30),
        "size": string(enum=["large", "small"]),
        "unit": string(enum=["GB", "MB", "Mb"]),
        "spot": {
            "type": "array",
            "prefixItems": [{"type": "number"}, integer()],
            "minItems": 2,
            "maxItems": 2,
        },
        "stock": {"type": "object", "additionalProperties": integer()},
        "names": {
            "type": "object",
            "propertyNames": {"pattern": "^(0|-?[1-9][0-9]*)$"},
            "additionalProperties": string(),
        },
    },
    {"event": or_null(Event)},
) | {"$defs": {"Item": Item}}
Tree = closed({"name": string()}, {"children": array({"$ref": "#"})})
Trip = closed(
    {"bookings": array(closed({"guestName": string(), "start": integer(), "end": integer()}))}
)
Extras = closed(
    {},
    {
        "tags": array(string(), uniqueItems=True),
        "wait": or_null(string(format="duration")),
        "ref": {"anyOf": [integer(), string()], "default": 0},
        "method": or_null(
            closed({"type": string(const="card"), "number": string()}),
            closed({"type": string(const="cash"), "amount": integer()}),
        ),
    },
)
Loose = {"type": "object", "properties": {"name": string()}, "required": ["name"]}

UNTYPED = "A result is checked and leaves as it was returned: nothing is respelt or sorted."
AS_WRITTEN = "A JSON Schema is advertised as its author wrote it."

suite = Suite(
    {
        "Item": Item,
        "Event": Event,
        "Order": Order,
        "Tree": Tree,
        "Trip": Trip,
        "Extras": Extras,
        "Loose": Loose,
    },
    lacks=["one-way fields", "validators", "Python values"],
    deviations={
        "output/*/has one spelling": UNTYPED,
        "output/Extras.tags/a Python value": UNTYPED,
        "schemas/Event.price/* as output": AS_WRITTEN,
        "schemas/Item.note/*": AS_WRITTEN,
        "schemas/Order.items/*": AS_WRITTEN,
    },
)
