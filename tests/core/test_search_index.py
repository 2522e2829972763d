import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from standard_tool import Toolset, standard_tool


class Outlined:
    def __init__(self, schema, reads):
        self.schema, self.reads = schema, reads

    def outline(self):
        self.reads.append(self.schema)
        return self.schema

    validate = to_json_schema = outline


def toolset(described, reads=None):
    return Toolset(
        standard_tool(
            name=name,
            title=title,
            description=description,
            input_schema=schema and Outlined(schema, [] if reads is None else reads),
            execute=repr,
        )
        for name, title, description, schema in described
    )


def best(tools, query, limit):
    return [tool.name for tool in tools.search(query, limit)]


def parameters(**properties):
    return {"type": "object", "properties": properties}


def descriptions():
    address = parameters(postcode={"type": "string"})
    return [
        ("getHTTPStatus", None, "Tell whether a site is up.", None),
        ("send_email", "Mailer", "Deliver a message.", parameters(cc={"description": "Copies"})),
        ("forecast", None, "The weather in a café.", parameters(unit={"enum": ["kelvin", 1]})),
        ("ship", None, "", parameters(to={"$ref": "#/$defs/A"}) | {"$defs": {"A": address}}),
        ("list_repos", None, "Repositories on GitHub.", parameters(description={}, enum=True)),
        ("tenki", None, "明日の天気予報を調べる", None),
        ("me", None, "Who you are.", None),
    ]


@pytest.fixture(scope="module")
def tools():
    return toolset(descriptions())


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("http status", "getHTTPStatus"),
        ("gethttpstatus", "getHTTPStatus"),
        ("sending emails", "send_email"),
        ("mailer", "send_email"),
        ("copy", "send_email"),
        ("what is the WEATHER", "forecast"),
        ("cafe", "forecast"),
        ("kelvin", "forecast"),
        ("postcode", "ship"),
        ("github", "list_repos"),
        ("東京の天気", "tenki"),
        ("who are you", "me"),
    ],
)
def test_a_tool_is_found_by_any_of_its_words(tools, query, name):
    assert best(tools, query, 5) == [name]


@pytest.mark.parametrize(
    "query",
    ['"weather', "weather AND", "NOT weather", "words: weather*", "NEAR(weather", "\0weather\ud800",
     "weather'); DROP TABLE prose; --", "^weather - {x}", "weather " + "x " * 100_000],
    ids=range(9),
)  # fmt: skip
def test_a_query_stays_text(tools, query):
    assert best(tools, query, 5) == ["forecast"]


@pytest.mark.parametrize("query", ["", "  ", '"*"', "zebra"])
def test_a_query_may_match_nothing(tools, query):
    assert best(tools, query, 5) == []


def test_a_name_outweighs_prose_and_parameters_however_many_there_are():
    many = parameters(**{f"key{n}": {"description": "Some more words."} for n in range(50)})
    described = [
        ("pay", None, "Send money.", parameters(refund={})),
        ("undo", None, "Make a refund.", None),
        ("refund_charge", None, "Give money back.", many),
        *descriptions(),
    ]
    tools = toolset(described)
    assert best(tools, "refund", 10**30) == ["refund_charge", "undo", "pay"]
    assert best(tools, "refund", 1) == ["refund_charge"]
    assert best(tools, "refund", 0) == []


def test_the_very_name_comes_first_and_ties_keep_their_order():
    tools = toolset([(name, None, "", None) for name in ("b_a", "a_b", "b-a")])
    assert best(tools, "b", 5) == ["b_a", "a_b", "b-a"]
    assert best(tools, "b-a", 2) == ["b-a", "b_a"]


@pytest.mark.parametrize(
    ("query", "limit", "error"),
    [(None, 5, TypeError), ("a", "5", TypeError), ("a", -1, ValueError)],
)
def test_bad_arguments_are_named(tools, query, limit, error):
    with pytest.raises(error, match=r"query|limit"):
        best(tools, query, limit)


def test_tools_are_read_once_and_on_first_use():
    reads = []
    tools = toolset(descriptions(), reads)
    assert reads == []
    assert best(tools, "weather", 1) == best(tools, "kelvin", 1)
    assert reads == [schema for *_, schema in descriptions() if schema]


def test_threads_share_an_index():
    tools = toolset(descriptions())
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda query: best(tools, query, 1), ["weather", "email"] * 50))
    assert found == [["forecast"], ["send_email"]] * 50


def test_an_index_in_use_pickles(tools):
    assert best(tools, "weather", 1) == best(pickle.loads(pickle.dumps(tools)), "weather", 1)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_searches_though_it_was_forked_during_a_query(tools):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    best(tools, "weather", 1)
    (database,) = tools._index._by_process.values()
    with database._lock:
        child = context.Process(target=lambda: answers.put(best(tools, "weather", 1)), daemon=True)
        child.start()
    assert answers.get(timeout=60) == ["forecast"]
    child.join()
