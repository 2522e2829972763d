"""The DRF bridge on django-oscar-api's serializers, over a shop's rows in SQLite."""

import json
import pkgutil
import random
from importlib import import_module

import django
import oscar
import oscar.defaults
import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from standard_tool import as_schema
from tests.real.support import judges_of, sample

pytestmark = pytest.mark.filterwarnings("ignore")  # The package's own deprecations.
SAMPLES = 12

settings.configure(
    ALLOWED_HOSTS=["testserver"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    HAYSTACK_CONNECTIONS={"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}},
    INSTALLED_APPS=[*oscar.INSTALLED_APPS, "rest_framework", "oscarapi"],
    OSCARAPI_BLOCK_ADMIN_API_ACCESS=False,
    ROOT_URLCONF="oscarapi.urls",
    SECRET_KEY="for tests",
    SITE_ID=1,
    **{name: value for name, value in vars(oscar.defaults).items() if name.startswith("OSCAR")},
)


@pytest.fixture(scope="module")
def context():
    """Fill the database with the package's own factories, and give a request's context."""
    django.setup()
    call_command("migrate", verbosity=0)
    from oscar.apps.partner.strategy import Default
    from oscar.test import factories
    from rest_framework.test import APIRequestFactory

    user = factories.UserFactory()
    product = factories.create_product(attributes={"colour": "red"}, price=5, num_in_stock=3)
    factories.ProductCategoryFactory(product=product)
    factories.create_order(user=user, billing_address=factories.BillingAddressFactory())
    for name in (
        "UserAddress",
        "Voucher",
        "Range",
        "Option",
        "AttributeOptionGroup",
        "ShippingAddress",
    ):
        getattr(factories, f"{name}Factory")()
    request = APIRequestFactory().get("/")
    request.user, request.strategy, request.session = user, Default(), {}
    return {"request": request}


@pytest.fixture(scope="module")
def classes(context):
    """Those that DRF can make and list the fields of. The others are abstract."""
    from rest_framework.serializers import Serializer

    package = import_module("oscarapi.serializers")
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    found = {
        cls
        for module in modules
        for cls in vars(import_module(module.name)).values()
        if isinstance(cls, type) and issubclass(cls, Serializer) and "oscarapi" in cls.__module__
    }
    usable = [c for c in found if not isinstance(outcome(lambda c=c: c().fields), type)]
    print(f"\ndjango-oscar-api: {len(found)} serializers, {len(usable)} of them concrete")
    assert len(usable) > 45
    return sorted(usable, key=lambda cls: cls.__name__)


def outcome(run):
    """What `run` gives, or the class of what it raises. It leaves the database as it was."""
    with transaction.atomic():
        try:
            return run()
        except Exception as error:
            return type(error)
        finally:
            transaction.set_rollback(True)


def test_samples_get_the_serializers_own_verdict_and_value(classes, context):
    def own(cls, data):
        serializer = cls(data=data, context=context)
        return serializer.is_valid() and repr(dict(serializer.validated_data))

    def bridged(schema, data):
        result = schema.validate(data)
        return not result.issues and repr(dict(result.value))

    accepted = []
    for cls in classes:
        schema, rng = as_schema(cls(context=context)), random.Random(cls.__name__)
        judges = judges_of(schema, "input")
        for data in (sample(schema.to_json_schema(), rng, n / SAMPLES) for n in range(SAMPLES)):
            assert all(judge.is_valid(data) for judge in judges.values()), (cls, data)
            expected = outcome(lambda: own(cls, data))  # noqa: B023
            assert outcome(lambda: bridged(schema, data)) == expected, (cls, data)  # noqa: B023
            accepted += [cls] * isinstance(expected, str)
    total = len(classes) * SAMPLES
    print(f"{total} samples agree; {len(accepted)} are valid, in {len(set(accepted))} classes")
    assert len(set(accepted)) > 25


def test_every_row_is_dumped_as_its_serializer_dumps_it(classes, context):
    from rest_framework.utils.encoders import JSONEncoder

    dumped = []
    for cls in (cls for cls in classes if hasattr(getattr(cls, "Meta", None), "model")):
        schema = as_schema(cls(context=context))
        judges = judges_of(schema, "output")
        for row in cls.Meta.model.objects.all():
            row.strategy = context["request"].strategy  # As the package's views do for a basket.
            own = outcome(lambda: json.dumps(cls(row, context=context).data, cls=JSONEncoder))  # noqa: B023
            if isinstance(own, str):
                data = schema.dump(row)
                assert data == json.loads(own), cls
                assert all(judge.is_valid(data) for judge in judges.values()), cls
                dumped.append(cls)
    print(f"{len(dumped)} rows agree, in {len(set(dumped))} classes")
    assert len(set(dumped)) > 25
