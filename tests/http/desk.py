"""Tools with every kind of control and result, for the tests with and without a browser."""

import base64
import threading
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from standard_tool import Media, ToolError, Toolset, tool

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>document.title = "ran"</script></svg>'
Password = Annotated[str, Meta(extra_json_schema={"format": "password"})]


class Line(Struct):
    sku: Annotated[str, Meta(pattern="^[A-Z]{3}-[0-9]{2}$")]
    qty: Annotated[int, Meta(ge=1)] = 1


class Card(Struct, tag="card"):
    number: str


class Invoice(Struct, tag="invoice"):
    due_days: int = 30


class Address(Struct):
    city: str
    zip: str


class Options(Struct, frozen=True):
    dry_run: bool = False
    batch: int = 1


class Node(Struct):
    name: str
    children: list["Node"] = field(default_factory=list)
    twin: "Node | None" = None


CAREFUL = Options(dry_run=True, batch=5)


class Desk:
    """Each tool notes its calls. `slow` ends only once `may_finish` is set."""

    def __init__(self):
        self.calls = []
        self.started, self.may_finish = threading.Event(), threading.Event()
        self.tools = Toolset(getattr(self, name) for name in vars(Desk) if name[0] != "_")

    @tool(title="Place an order")
    def order(
        self,
        lines: list[Line],
        payment: Card | Invoice,
        extras: set[Literal["gift wrap", "receipt", "express"]] = frozenset(),
        deliver_on: date | None = None,
    ) -> list[Line]:
        """Order goods from the warehouse.

        Args:
            lines: What to send.
        """
        self.calls.append((lines, payment, extras, deliver_on))
        return lines

    @tool
    def settings(
        self,
        labels: dict[str, int],
        price: Decimal | None = None,
        bill_to: Address | None = None,
        options: Options = CAREFUL,
    ) -> None:
        """Change the settings."""
        self.calls.append((labels, price, bill_to, options))

    @tool
    def plant(self, tree: Node) -> Node:
        """Store a tree."""
        self.calls.append(tree)
        return tree

    @tool
    def note(self, text: str) -> str:
        """Write a note."""
        self.calls.append(text)
        if text == "refuse":
            raise ToolError("the notebook is full")
        return text

    @tool
    def slow(self, text: str) -> int:
        """Take a while."""
        self.calls.append(text)
        self.started.set()
        self.may_finish.wait(60)
        return len(self.calls)

    @tool
    def log_in(self, word: Password, roles: list[str], tries: int = 1) -> bool:
        """Log in."""
        self.calls.append((word, roles))
        return True

    @tool(annotations={"destructiveHint": True})
    def wipe(self, table: str, limit: int = 1) -> list[str]:
        """Delete rows."""
        self.calls.append(table)
        return []

    @tool(needs_approval=True)
    def pay(self, amount: int, pin: Password, currency: str = "EUR") -> str:
        """Send money."""
        self.calls.append((amount, pin))
        return f"paid {amount} {currency}"

    @tool
    def chart(self) -> Any:
        """Draw the sales."""
        self.calls.append("chart")
        drawing = Media(SVG, "image/svg+xml", "../sales.svg")
        return {"total": 3, "files": [Media(PNG, "image/png", "sales.png"), drawing]}
