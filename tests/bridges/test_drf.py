"""The DRF bridge on a real SQLite database, against the serializers' own results."""

import asyncio
import json
import pickle
import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass
from decimal import Decimal
from threading import Barrier, get_ident
from types import SimpleNamespace
from typing import Annotated, NamedTuple

import pytest
from django.db import connection, connections, models
from django.db.backends.signals import connection_created
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.translation import gettext_lazy
from rest_framework import serializers as s
from rest_framework.exceptions import APIException, PermissionDenied
from rest_framework.utils.encoders import JSONEncoder

from standard_tool import Issue, SchemaError, StandardToolValidationError, Toolset, as_schema, tool
from standard_tool_bridges.drf import DRFSchema, ValidatedDict, ValidatedList
from tests.django_project import setup

setup()
urlpatterns = [path("authors/<int:pk>/", print, name="author-detail")]
STR, INT, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


class Row(models.Model):
    class Meta:
        abstract = True


class Author(Row):
    name = models.CharField(max_length=20, unique=True, help_text="As on the cover")
    email = models.EmailField(blank=True)
    password = models.CharField(max_length=20)

    @property
    def initial(self) -> str:
        return self.name[:1]

    def __str__(self):
        return self.name


class Tag(Row):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    slug = models.SlugField()


class Book(Row):
    title = models.CharField(max_length=50)
    author = models.ForeignKey(Author, models.CASCADE, related_name="books")
    tags = models.ManyToManyField(Tag, blank=True)
    price = models.DecimalField(max_digits=5, decimal_places=2, default=Decimal(0))
    cover = models.FileField(blank=True)
    format = models.CharField(
        max_length=5, choices=[("paper", "Paper"), ("pdf", "PDF")], blank=True
    )
    loan = models.DurationField(null=True)
    extra = models.JSONField(null=True)
    added = models.DateTimeField(auto_now_add=True)

    class Meta(Row.Meta):
        unique_together = (("title", "author"),)


def serializer(model, base=s.ModelSerializer, meta=None, **declared):
    options = {"model": model, "fields": list(declared) or "__all__", **(meta or {})}
    return type(
        f"{model.__name__}Serializer", (base,), declared | {"Meta": type("Meta", (), options)}
    )


class AuthorSerializer(s.ModelSerializer):
    """A writer."""

    class Meta:
        model = Author
        fields = ("id", "name", "email", "password", "initial")
        extra_kwargs = {"password": {"write_only": True}}  # noqa: RUF012


class BookSerializer(s.ModelSerializer):
    class Meta:
        model = Book
        fields = "__all__"


@pytest.fixture(autouse=True)
def book():
    def note(connection, **_):
        opened.append(connection.connection)

    opened = []  # Each worker thread has its own connection, which nothing else would close.
    connection_created.connect(note)
    with connection.schema_editor() as editor:
        for model in (Author, Tag, Book):
            editor.create_model(model)
    made = Book.objects.create(
        title="Notes", author=Author.objects.create(name="Ada", password="x")
    )
    made.tags.add(Tag.objects.create(slug="maths"))
    yield made
    with connection.schema_editor() as editor:
        for model in (Book, Tag, Author):
            editor.delete_model(model)
    connections.close_all()
    for each in opened:
        each.close()


def rendered(data):
    return json.loads(json.dumps(data, cls=JSONEncoder))


def properties(native, mode="input"):
    return as_schema(native).to_json_schema(mode=mode)["properties"]


def test_the_schemas_of_a_model_serializer():
    email = {"anyOf": [STR | {"format": "email", "maxLength": 254}, STR | {"const": ""}]}
    name = STR | {"maxLength": 20, "description": "As on the cover"}
    assert as_schema(AuthorSerializer).to_json_schema() == {
        "type": "object",
        "description": "A writer.",
        "properties": {
            "name": name | {"minLength": 1, "pattern": r"\S"},
            "email": email,
            "password": STR | {"minLength": 1, "maxLength": 20, "pattern": r"\S"},
        },
        "required": ["name", "password"],
        "additionalProperties": False,
    }
    name = STR | {"description": "As on the cover"}
    shown = {"id": INT, "name": name, "email": STR, "initial": {"anyOf": [STR, NULL]}}
    assert properties(AuthorSerializer, "output") == shown
    book = properties(BookSerializer)
    assert (book["author"], book["tags"]["items"]) == (INT, STR | {"format": "uuid"})
    assert "cover" not in book


@pytest.mark.parametrize("options", [{}, {"min_length": 3}, {"trim_whitespace": False}])
def test_the_schema_of_a_trimmed_text_refuses_what_the_field_does(options):
    serializer = type("Note", (s.Serializer,), {"text": s.CharField(**options)})
    rules = as_schema(serializer).to_json_schema()["properties"]["text"]
    for text in ["", " ", "\t\n ", "\xa0", "a", " a ", "ab ", " a b", "a\nb", "abc"]:
        fits = len(text) >= rules["minLength"] and bool(re.search(rules.get("pattern", ""), text))
        is_valid = serializer(data={"text": text}).is_valid()
        assert fits == is_valid == (as_schema(serializer).validate({"text": text}).issues is None)


def test_the_value_is_validated_data_and_can_be_saved(book):
    data = {"title": "More", "author": 1, "tags": [str(book.tags.get().pk)], "price": "1.50"}
    data |= {"format": "", "loan": "P14D", "extra": {"a": [1]}}
    own = BookSerializer(data=data)
    assert own.is_valid()
    schema = as_schema(BookSerializer)
    value = schema.validate(data).value
    assert value == own.validated_data
    saved = value.serializer.save()
    assert Book.objects.get(title="More").tags.get().slug == "maths"
    expected = rendered(BookSerializer(saved).data)
    for result in (saved, BookSerializer(saved), BookSerializer(saved).data):
        assert schema.dump(result) == expected


def test_rules_on_input_are_no_promise_about_a_row_or_a_read_only_field():
    stored = Author(id=1, name="A" * 30, email="unknown")
    assert as_schema(AuthorSerializer).dump(stored) == rendered(AuthorSerializer(stored).data)

    class Contact(s.Serializer):
        email = s.EmailField(read_only=True)
        code = s.CharField(min_length=3)
        pin = s.CharField(write_only=True, default="4242")

    schema = as_schema(Contact)
    assert schema.dump({"email": "", "code": "abc"}) == {"email": "", "code": "abc"}
    with pytest.raises(StandardToolValidationError, match="code"):
        schema.dump({"email": "", "code": "a"})
    assert "default" not in properties(Contact)["pin"]


def test_another_serializers_data_is_masked_by_the_declared_one():
    class Whole(s.Serializer):
        card = s.CharField()

    class Masked(s.Serializer):
        card = s.SerializerMethodField()

        def get_card(self, row) -> str:
            return row["card"][-2:]

    whole = Whole({"card": "4242"})
    assert as_schema(Masked).dump(whole) == as_schema(Masked).dump(whole.data) == {"card": "42"}


def test_a_row_with_relations_is_read_as_a_dataclass(book):
    tag = make_dataclass("Tag", [("slug", str)])
    shown = make_dataclass("Shown", [("title", str), ("tags", list[tag])])
    rows = as_schema(list[shown]).dump(Book.objects.filter(pk=book.pk))
    assert rows == [{"title": book.title, "tags": [{"slug": "maths"}]}]


def test_database_validators_are_issues():
    taken = as_schema(AuthorSerializer(many=True)).validate(
        [{"name": name, "password": "x"} for name in ("Bo", "Ada")]
    )
    assert taken.issues == (Issue("author with this name already exists.", (1, "name")),)
    books = as_schema(BookSerializer)
    (twice,) = books.validate({"title": "Notes", "author": 1}).issues
    assert (twice.path, "unique set" in twice.message) == ((), True)
    (absent,) = books.validate({"title": "More", "author": 9}).issues
    assert absent == Issue('Invalid pk "9" - object does not exist.', ("author",))


@pytest.mark.parametrize(
    ("field", "schema"),
    [
        (s.StringRelatedField(), STR),
        (s.SlugRelatedField("name", read_only=True), STR),
        (s.PrimaryKeyRelatedField(read_only=True), INT),
        (s.HyperlinkedRelatedField("author-detail", read_only=True), STR),
        (AuthorSerializer(read_only=True), None),
    ],
)
def test_a_relation(field, schema, book):
    cls = serializer(Book, author=field)
    assert as_schema(cls).dump(book) == rendered(cls(book, context={"request": None}).data)
    assert as_schema(cls(many=True)).dump([book]) == [as_schema(cls).dump(book)]
    assert schema in (None, properties(cls, "output")["author"])


def test_depth_a_reverse_relation_and_a_queryset(book):
    deep = serializer(Book, meta={"depth": 1})
    assert as_schema(deep).dump(book) == rendered(deep(book).data)
    cls = serializer(Author, books=BookSerializer(many=True, read_only=True))
    expected = rendered(cls(Author.objects.all(), many=True).data)
    for native in (cls(many=True), list[cls]):
        assert as_schema(native).dump(Author.objects.all()) == expected


def test_a_write_only_field_never_leaves(book):
    schema, data = as_schema(AuthorSerializer | None), {"name": "Bo", "password": "hush"}
    assert schema.dump(book.author) == {"id": 1, "name": "Ada", "email": "", "initial": "A"}
    assert schema.dump(data) == schema.dump(schema.validate(data).value) == {"name": "Bo"}
    assert schema.validate(data | {"id": 1}).issues[0].path == ("id",)

    @tool
    def untyped():
        """Return a serializer with no output schema."""
        return {"a": AuthorSerializer(book.author), "b": AuthorSerializer([book.author], many=True)}

    shown = schema.dump(book.author)
    assert Toolset([untyped]).call("untyped", {}).data == {"a": shown, "b": [shown]}


def test_a_mapping_may_use_wire_names_and_keys():
    cls = serializer(
        Book, by=s.CharField(source="author.name"), tags=BookSerializer().fields["tags"]
    )
    data = {"by": "Ada", "tags": [str(uuid.UUID(int=1))]}
    assert as_schema(cls).dump(data) == data
    with pytest.raises(StandardToolValidationError, match="by: required key is missing"):
        as_schema(cls).dump({"tags": []})


def test_an_instances_options_reach_every_call(book):
    class Owned(s.Serializer):
        owner = s.HiddenField(default=s.CurrentUserDefault())

    user = object()
    schema = as_schema(Owned(context={"request": SimpleNamespace(user=user)}))
    assert schema.to_json_schema().get("properties", {}) == {}
    assert schema.validate({}).value["owner"] is user
    with pytest.raises(SchemaError, match=r"Owned\.owner takes the user from a request"):
        as_schema(Owned)
    update = as_schema(AuthorSerializer(book.author, partial=True))
    update.validate({"name": "Ada", "email": "ada@example.com"}).value.serializer.save()
    assert Author.objects.get().email == "ada@example.com"
    assert update.validate({}).value == {}


def test_the_users_own_methods_have_the_last_word(book):
    class Masked(AuthorSerializer):
        def to_representation(self, author):
            return {"who": super().to_representation(author)["initial"] + "."}

    class Words(s.Field):
        def to_internal_value(self, data: str):
            return data.split()

        def to_representation(self, value):
            return gettext_lazy("hidden")

    class Note(s.Serializer):
        author = Masked(read_only=True)
        words = Words()
        count = s.SerializerMethodField()

        def get_count(self, note) -> int:
            return len(note["words"])

    assert properties(Note) == {"words": STR}
    assert properties(Note, "output") == {"author": {}, "words": {}, "count": INT}
    value = as_schema(Note).validate({"words": "a b"}).value | {"author": book.author}
    assert as_schema(Note).dump(value) == {"author": {"who": "A."}, "words": "hidden", "count": 2}


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        (s.CharField(), "a", ""),
        (s.SlugField(allow_unicode=True), "köln-1", "a b"),
        (s.RegexField("(?i)^ab"), "ABC", "cab"),
        (s.URLField(), "https://example.org/Köln", "example"),
        (s.DecimalField(4, 2, min_value=1), "99.99", "100"),
        (s.DateField(format="%d/%m/%Y", input_formats=["%d/%m/%Y"]), "01/03/2026", 1),
        (s.DateTimeField(), "2026-03-01T09:30:00Z", "soon"),
        (s.ChoiceField([1, 2], allow_blank=True), "", 3),
        (s.MultipleChoiceField(choices=["a", "b"], allow_empty=False), ["a"], []),
        (s.ListField(child=s.IntegerField(allow_null=True), max_length=1), [None], [1, 2]),
        (s.DictField(child=s.FloatField(max_value=1)), {"a": 0.5}, {"a": 2}),
        (s.UUIDField(format="hex"), str(uuid.UUID(int=1)), "x"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_field_is_advertised_as_drf_treats_it(field, good, bad):
    from jsonschema import Draft202012Validator

    cls = type("One", (s.Serializer,), {"x": field})
    schema, own = as_schema(cls), cls(data={"x": good})
    assert own.is_valid() and not cls(data={"x": bad}).is_valid()
    assert schema.validate({"x": good}).value == own.validated_data
    assert schema.dump(own.validated_data) == rendered(own.data)
    assert schema.validate({"x": bad}).issues[0].path[0] == "x"
    assert Draft202012Validator(schema.to_json_schema()).is_valid({"x": good})


def test_a_blank_column_leaves_although_it_could_not_be_sent(book):
    cls = serializer(Book, meta={"fields": ["format"], "read_only_fields": ["format"]})
    assert as_schema(cls).dump(book) == {"format": ""}
    assert as_schema(serializer(Tag)).dump(Tag.objects.create())["slug"] == ""


def test_a_required_upload_is_refused_as_input_only(book):
    cls = serializer(Book, cover=s.FileField(use_url=False))
    with pytest.raises(SchemaError, match="cover: JSON cannot carry an upload"):
        as_schema(cls)

    @tool
    def show() -> cls:
        """Show a cover."""
        return book

    assert Toolset([show]).call("show", {}).data == {"cover": None}


def test_a_serializer_that_needs_options_says_so():
    class Needy(s.Serializer):
        def get_fields(self):
            return {self.context["name"]: s.IntegerField()}

    with pytest.raises(SchemaError, match=r"fields of Needy cannot be listed.*pass an instance"):
        as_schema(Needy)
    assert properties(Needy(context={"name": "n"})) == {"n": INT}
    assert pickle.loads(pickle.dumps(as_schema(AuthorSerializer))).vendor == "drf"


@tool
def add(book: Annotated[dict, BookSerializer]) -> BookSerializer:
    """A sync handler."""
    return book.serializer.save()


@tool
async def add_many(books: list[BookSerializer], note: str) -> BookSerializer(many=True):
    """An async handler, whose result is a lazy queryset."""
    for book in books:
        await asyncio.to_thread(book.serializer.save)
    return Book.objects.filter(title__in=[book["title"] for book in books]).order_by("id")


def test_under_acall_the_database_is_used_outside_the_loop():
    tools = Toolset([add, add_many])
    books = [{"title": title, "author": 1} for title in ("B", "C")]

    async def calls():
        return [
            await tools.acall("add", {"title": "A", "author": 1}),
            await tools.acall("add_many", {"books": books, "note": ""}),
            await tools.acall("add_many", {"books": books[:1], "note": ""}),
        ]

    one, many, again = asyncio.run(calls())
    assert (one.kind, many.kind, again.kind) == ("ok", "ok", "invalid_input")
    rows = rendered(BookSerializer(Book.objects.order_by("id"), many=True).data)
    assert [one.data, *many.data] == rows[1:]
    assert again.issues[0].path == ("books", 0)


def test_calls_at_once_share_no_serializer():
    schema = as_schema(serializer(Tag, slug=s.SlugField())(many=True))
    with ThreadPoolExecutor(4) as pool:
        values = pool.map(lambda n: schema.validate([{"slug": f"a{n}"}]).value, range(40))
    assert list(values) == [[{"slug": f"a{n}"}] for n in range(40)]


def test_a_method_field_may_give_any_collection(book):
    class Summary(s.Serializer):
        slugs = s.SerializerMethodField()
        counts = s.SerializerMethodField()
        words = s.SerializerMethodField()
        raw = s.JSONField(binary=True, source="extra")

        def get_slugs(self, book) -> list[str]:
            return book.tags.values_list("slug", flat=True)

        def get_counts(self, book) -> dict[str, int]:
            return {"tags": book.tags.count()}

        def get_words(self, book):
            return ((gettext_lazy(word),) for word in book.title.split())

    book.extra = {"a": 1}
    assert properties(Summary, "output")["slugs"] == {"type": "array", "items": STR}
    assert as_schema(Summary).dump(book) == rendered(Summary(book).data)


def test_a_dotted_source_may_be_blank_or_null_as_its_column_may(book):
    Flat = serializer(
        Book,
        email=s.EmailField(source="author.email"),
        days=s.IntegerField(source="loan.days", default=None),
    )
    assert as_schema(Flat).dump(book) == Flat(book).data == {"email": "", "days": None}


def test_one_class_with_two_sets_of_fields():
    class Key(s.Serializer):
        def __init__(self, field):
            super().__init__()
            self.fields["key"] = field

    class Keys(s.Serializer):
        number = Key(s.IntegerField())
        text = Key(s.CharField())

    data = {"number": {"key": 1}, "text": {"key": "a"}}
    assert as_schema(Keys).validate(data).value == data


def test_a_client_error_from_a_validator_is_an_issue():
    class Guarded(s.Serializer):
        code = s.IntegerField()

        def validate(self, data):
            raise (PermissionDenied if data["code"] == 403 else APIException)("not yours")

    assert as_schema(Guarded).validate({"code": 403}).issues == (Issue("not yours"),)
    with pytest.raises(APIException):
        as_schema(Guarded).validate({"code": 500})


def test_lazy_text_and_a_queryset_may_be_in_an_untyped_result():
    @tool
    def report():
        """Give Django's lazy values."""
        return {"title": gettext_lazy("Books"), "names": Author.objects.none().values_list("pk")}

    assert Toolset([report]).call("report").data == {"title": "Books", "names": []}


class Signed(AuthorSerializer):
    by = s.HiddenField(default=s.CurrentUserDefault())
    seen = s.SerializerMethodField()

    class Meta(AuthorSerializer.Meta):
        fields = ("id", "name", "password", "by", "seen")

    def get_seen(self, author) -> str:
        return f"{self.instance.name} by {self.context['request'].user}"

    def validate(self, data):
        return data | {"password": f"{data.pop('by', None) or self.context['request'].user}"}


def editor(find, native=Signed):
    schema = DRFSchema(
        native,
        instance=find,
        context=lambda call: {"request": SimpleNamespace(user=call.context)},
        partial=True,
    )

    @tool
    def edit(id: int, changes: Annotated[ValidatedDict, schema]) -> Annotated[Author, schema]:
        """Change an author."""
        return changes.serializer.save()

    return edit


def by_id(call):
    return Author.objects.get(pk=call.arguments["id"])


@pytest.mark.parametrize("native", [Signed, Signed(), Signed(context={"request": None})])
def test_an_update_has_its_calls_row_and_request(native):
    edit = editor(by_id, native)
    tools, same = Toolset([edit]), {"id": 1, "changes": {"name": "Ada"}}
    assert tools.call("edit", same, "a").data == {"id": 1, "name": "Ada", "seen": "Ada by a"}
    assert asyncio.run(tools.acall("edit", same, "b")).data["seen"] == "Ada by b"
    assert edit.execute(same, "c").password == "c"
    assert Toolset([edit.bind(id=1)]).call("edit", {"changes": {}}, "d").data["seen"] == "Ada by d"
    Author.objects.create(name="Bo")
    taken = tools.call("edit", {"id": 1, "changes": {"name": "Bo"}}, "a")
    assert [issue.path for issue in taken.issues] == [("changes", "name")]
    assert "name" in edit.output_schema.to_json_schema(mode="output")["required"]


def test_the_row_is_found_once_inside_the_hooks_and_in_their_thread():
    seen = []

    def log_in(call):
        seen.append((get_ident(), "hooked"))
        call.context = "hooked"

    def find(call):
        seen.append((get_ident(), call.context))
        return by_id(call)

    tools = Toolset([editor(find)], hooks=[log_in])
    result = asyncio.run(tools.acall("edit", {"id": "1", "changes": {}}, "token"))
    assert result.data["seen"] == "Ada by hooked"
    assert seen == [seen[0]] * 2


def test_calls_at_once_each_have_their_own_row_and_request():
    together = Barrier(4, timeout=60)

    def find(call):
        together.wait()
        return by_id(call)

    ids = [Author.objects.create(name=f"n{n}").pk for n in range(4)]
    tools = Toolset([editor(find)])

    async def calls():
        return await asyncio.gather(
            *(tools.acall("edit", {"id": n, "changes": {}}, n) for n in ids)
        )

    seen = [result.data["seen"] for result in asyncio.run(calls())]
    assert seen == [f"n{n} by {id}" for n, id in enumerate(ids)]
    assert all(row.password == str(row.pk) for row in Author.objects.filter(pk__in=ids))


@pytest.mark.parametrize(
    ("find", "message"),
    [
        (by_id, "Author matching query does not exist."),
        (lambda call: get_object_or_404(Author, pk=9), "No Author matches the given query."),
        (lambda call: None, "Author was not found."),
    ],
)
def test_a_missing_row_is_an_issue(find, message):
    result = Toolset([editor(find)]).call("edit", {"id": 9, "changes": {"name": "New"}}, "a")
    assert result.issues == (Issue(message, ("changes",)),)
    assert Author.objects.count() == 1


def test_a_constructor_gets_the_calls_context_also_in_a_list():
    class Mine(s.Serializer):
        author = s.PrimaryKeyRelatedField(queryset=Author.objects.none())

        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.fields["author"].queryset = Author.objects.filter(name=self.context["user"])

    placeholder = Mine(many=True, context={"user": ""})
    schema = DRFSchema(placeholder, context=lambda call: {"user": call.context})

    @tool
    def count(rows: Annotated[ValidatedList, schema]) -> int:
        """Count rows."""
        return len(rows.serializer.validated_data)

    kinds = [Toolset([count]).call("count", {"rows": [{"author": 1}]}, u).kind for u in ("Ada", "")]
    assert kinds == ["ok", "invalid_input"]
    assert placeholder.context == {"user": ""}


def test_options_that_need_a_call_are_refused_without_one():
    with pytest.raises(SchemaError, match="only inside a tool's call"):
        DRFSchema(AuthorSerializer, instance=by_id, partial=True).validate({})
    with pytest.raises(SchemaError, match="context= takes a sync function"):
        DRFSchema(AuthorSerializer, context={"request": None})
    with pytest.raises(SchemaError, match="could run before the hooks"):
        DRFSchema(AuthorSerializer, instance=by_id, precheck=False)


def test_the_data_of_many_rows_is_not_serialized_again_in_a_list():
    class Price(s.Serializer):
        euros = s.SerializerMethodField()

        def get_euros(self, row) -> float:
            return row.cents / 100

    data = Price([SimpleNamespace(cents=150)], many=True).data
    assert as_schema(list[Annotated[dict, Price]]).dump(data) == [{"euros": 1.5}]


def test_what_an_overridden_data_property_drops_is_not_sent():
    class Login(s.Serializer):
        name = s.CharField()
        password = s.CharField()

        @property
        def data(self):
            return {"name": super().data["name"]}

    assert as_schema(Login).dump({"name": "Ada", "password": "hush"}) == {"name": "Ada"}


def test_the_id_reaches_the_lookup_beside_a_built_argument():
    reason = make_dataclass("Reason", [("text", str)])
    schema = DRFSchema(AuthorSerializer, instance=by_id, partial=True)

    @tool
    def edit(id: int, why: reason, changes: Annotated[dict, schema]) -> str:
        """Change an author."""
        return f"{changes.serializer.instance}: {why.text}"

    assert edit.execute({"id": 1, "why": reason("typo"), "changes": {}}) == "Ada: typo"


def test_a_docstring_describes_the_fields_that_have_no_help_text():
    class Parcel(s.Serializer):
        """A parcel.

        Attributes:
            weight: In grams.
            width: In inches.
        """

        weight = s.IntegerField()
        width = s.IntegerField(help_text="In millimetres.")

    properties = as_schema(Parcel).to_json_schema()["properties"]
    assert [each["description"] for each in properties.values()] == ["In grams.", "In millimetres."]


def test_a_named_tuple_in_an_open_field_keeps_its_masks():
    pydantic = pytest.importorskip("pydantic")

    class Card(NamedTuple):
        number: Annotated[str, pydantic.PlainSerializer(lambda number: "***")]

    class Wallet(s.Serializer):
        cards = s.JSONField()

    assert as_schema(Wallet).dump({"cards": [Card("4242")]}) == {"cards": [["***"]]}
