"""A Django and DRF application, with the manual's hook and without it."""

from contextlib import contextmanager
from typing import Annotated

import django
from django.conf import settings
from django.db import IntegrityError, connection, models, transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from standard_tool import ToolError, Toolset, tool
from tests.services.endings import end

database = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}
settings.configure(DATABASES={"default": database})
django.setup()


class Order(models.Model):
    number = models.IntegerField(primary_key=True)
    follows = models.IntegerField(null=True)

    class Meta:
        app_label = "shop"
        db_table = "orders"


class OrderSerializer(serializers.ModelSerializer):
    class Meta:
        model = Order
        fields = ("number", "follows")


@contextmanager
def unit_of_work(call):
    try:
        with transaction.atomic():
            yield
    except Http404 as error:
        raise ToolError(f"404: {error}") from error
    except IntegrityError as error:
        raise ToolError("409: that conflicts with a saved row") from error


@tool
def place(order: Annotated[dict, OrderSerializer], ending: str) -> OrderSerializer:
    """Place an order."""
    row = order.serializer.save()
    if ending == "miss":
        get_object_or_404(Order, pk=-1)
    end(ending, row.number, connection.cursor().execute)
    return row


bare = Toolset([place, place.replace(name="hurry", timeout=0.05)])
tools = bare.with_hooks(unit_of_work)
