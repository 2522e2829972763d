"""An existing Django app as tools, each call as its own user. It needs DRF and drf-spectacular.

    standard-tool serve examples/django_service.py:by_schemas --http
    standard-tool serve examples/django_service.py:by_openapi --http

Send `Authorization: Token ada-token`, or `bob-token`. The data is in `$DATABASE`, or `django.db`.
"""

# ruff: noqa: E402 (Django must be set up before its models are imported.)
import os
from contextlib import contextmanager
from typing import Annotated

import django
import httpx
from django.conf import settings

from standard_tool import FromContext, ToolCall, ToolError, Toolset, tool
from standard_tool.integrations.openapi import tools_from

# The app, which knows nothing of tools

settings.configure(
    ALLOWED_HOSTS=["app"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": os.environ.get("DATABASE", "django.db"),
            "ATOMIC_REQUESTS": True,
            "OPTIONS": {"transaction_mode": "IMMEDIATE"},  # Writers wait for each other.
        }
    },
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "rest_framework.authtoken",
    ],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "PAGE_SIZE": 2,
    },
    ROOT_URLCONF=__name__,
    SECRET_KEY="only for this example",
)
django.setup()

from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.paginator import InvalidPage, Paginator
from django.core.wsgi import get_wsgi_application
from django.db import connection, models, transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from drf_spectacular.generators import SchemaGenerator
from rest_framework import exceptions, routers, serializers, viewsets
from rest_framework.authentication import TokenAuthentication
from rest_framework.authtoken.models import Token

from standard_tool_bridges.drf import DRFSchema, ValidatedDict

MAX_TASKS = 3


class Task(models.Model):
    id = models.AutoField(primary_key=True)
    owner = models.ForeignKey(User, models.CASCADE)
    title = models.CharField(max_length=80)
    done = models.BooleanField(default=False)

    class Meta:
        app_label = "tasks"
        unique_together = (("owner", "title"),)


def tasks_of(user):
    return Task.objects.filter(owner=user).order_by("id")


class TaskSerializer(serializers.ModelSerializer):
    owner = serializers.HiddenField(default=serializers.CurrentUserDefault())

    class Meta:
        model = Task
        fields = ("id", "owner", "title", "done")

    def create(self, validated_data):
        task = super().create(validated_data)
        if (
            tasks_of(task.owner).count() > MAX_TASKS
        ):  # The row is written, so this needs a rollback.
            raise exceptions.PermissionDenied("You have too many tasks.")
        return task


class TaskViewSet(viewsets.ModelViewSet):
    """Your tasks."""

    queryset = Task.objects.none()
    serializer_class = TaskSerializer

    def get_queryset(self):
        return tasks_of(self.request.user)


router = routers.SimpleRouter()
router.register("tasks", TaskViewSet)
urlpatterns = router.urls

if Task._meta.db_table not in connection.introspection.table_names():
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Task)
    for name in ("ada", "bob"):
        Token.objects.create(user=User.objects.create(username=name), key=f"{name}-token")


# Glue: through the schemas


@contextmanager
def as_user(call: ToolCall):
    key = call.context.request.headers.get("Authorization", "").removeprefix("Token ")
    call.context = {"request": (request := HttpRequest())}
    try:
        request.user, _ = TokenAuthentication().authenticate_credentials(key)
        with transaction.atomic():  # Rolls back unless the call succeeds.
            yield
    except (exceptions.APIException, InvalidPage) as error:
        raise ToolError(str(error)) from error


def my_task(call: ToolCall):
    return get_object_or_404(tasks_of(call.context["request"].user), pk=call.arguments["id"])


new = DRFSchema(TaskSerializer, context=lambda call: call.context)
patch = DRFSchema(TaskSerializer, context=lambda call: call.context, instance=my_task, partial=True)


def tasks_list(request: Annotated[HttpRequest, FromContext("request")], page: int = 1):
    """List your tasks, a page at a time."""
    return TaskSerializer(Paginator(tasks_of(request.user), 2).page(page), many=True)


def tasks_create(task: Annotated[ValidatedDict, new]) -> TaskSerializer:
    """Add a task."""
    return task.serializer.save()


def tasks_partial_update(id: int, changes: Annotated[ValidatedDict, patch]) -> TaskSerializer:
    """Change some fields of a task."""
    return changes.serializer.save()


by_schemas = Toolset(map(tool, [tasks_list, tasks_create, tasks_partial_update]), hooks=[as_user])

# Glue: through OpenAPI

by_openapi = tools_from(
    SchemaGenerator().get_schema(public=True),
    httpx.Client(transport=httpx.WSGITransport(get_wsgi_application()), base_url="http://app"),
    headers=lambda context: {"Authorization": context.request.headers.get("Authorization", "")},
)
