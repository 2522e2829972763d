"""A shop's order desk: four tools, four validators, one toolset.

The "model" is a list of scripted calls, so this needs no key and no network.
"""

from decimal import Decimal
from typing import Annotated, Any, Literal

import attrs
import marshmallow
import msgspec
import pydantic
from marshmallow import fields, validate

from standard_tool import FromContext, ToolError, Toolset, tool

PRICES = {"TEA-1": Decimal("4.50"), "MUG-2": Decimal("12.00")}


class Search(pydantic.BaseModel):
    text: str = pydantic.Field(min_length=2)
    limit: int = pydantic.Field(10, ge=1)


class LineSchema(marshmallow.Schema):
    sku = fields.Str(required=True)
    qty = fields.Int(required=True, validate=validate.Range(min=1))


class OrderSchema(marshmallow.Schema):
    lines = fields.List(fields.Nested(LineSchema), required=True, validate=validate.Length(min=1))


@attrs.define
class Shipment:
    order_id: int = attrs.field(validator=attrs.validators.ge(1))
    speed: Literal["standard", "express"] = "standard"


class Refund(msgspec.Struct):
    order_id: Annotated[int, msgspec.Meta(ge=1)]
    reason: str = ""


class Receipt(msgspec.Struct):
    order_id: int
    total: Decimal


Orders = Annotated[dict[int, Decimal], FromContext]


@tool
def search(query: Search) -> dict[str, Decimal]:
    """Find products and their prices."""
    found = [sku for sku in PRICES if query.text.upper() in sku]
    return {sku: PRICES[sku] for sku in found[: query.limit]}


@tool
def place_order(order: Annotated[dict[str, Any], OrderSchema], orders: Orders) -> Receipt:
    """Place an order."""
    if unknown := {line["sku"] for line in order["lines"]} - PRICES.keys():
        raise ToolError(f"no such product: {', '.join(sorted(unknown))}")
    order_id = max(orders, default=0) + 1
    orders[order_id] = sum(PRICES[line["sku"]] * line["qty"] for line in order["lines"])
    return Receipt(order_id, orders[order_id])


@tool
def ship(shipment: Shipment) -> str:
    """Ship an order."""
    return f"order {shipment.order_id} ships {shipment.speed}"


@tool
def refund(request: Refund, orders: Orders) -> Receipt:
    """Refund an order in full."""
    if request.order_id not in orders:
        raise ToolError("no such order")
    return Receipt(request.order_id, -orders[request.order_id])


tools = Toolset([search, place_order, ship, refund])

CALLS = [
    ("search", '{"text": "tea"}'),
    ("place_order", '{"lines": [{"sku": "TEA-1", "qty": 0}, {"sku": "MUG-2", "qyt": 1}]}'),
    ("place_order", '{"lines": [{"sku": "TEA-1", "qty": 2}, {"sku": "MUG-2", "qty": 1}]}'),
    ("ship", '{"order_id": "1", "speed": "Express"}'),
    ("ship", '{"order_id": 0}'),
    ("refund", '{"order_id": 0}'),
    ("refund", '{"order_id": 1}'),
]


def main() -> None:
    orders: dict[int, Decimal] = {}
    for name, arguments in CALLS:
        result = tools.call(name, arguments, context=orders)
        print(f"{name} [{tools[name].input_schema.vendor}] {arguments}")
        for repair in result.repairs:
            print(f"  repaired  {repair.path[-1]}: {repair.message}")
        print(f"  {'error' if result.is_error else 'ok':8}  {result.text}")


if __name__ == "__main__":
    main()
