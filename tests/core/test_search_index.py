import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from standard_tool._tools._search import SearchIndex


def parameters(**properties):
    return {"type": "object", "properties": properties}


def descriptions():
    address = parameters(postcode={"type": "string"})
    return [
        ("getHTTPStatus", None, "Tell whether a site is up.", None),
        ("send_email", "Mailer", "Deliver a message.", parameters(cc={"description": "Copies"})),
        ("forecast", None, "The weather in a café.", parameters(unit={"enum": ["kelvin", 1]})),
        ("ship", None, None, parameters(to={"$ref": "#/$defs/A"}) | {"$defs": {"A": address}}),
        ("list_repos", None, "Repositories on GitHub.", parameters(description={}, enum=True)),
        ("tenki", None, "明日の天気予報を調べる", None),
        ("me", None, "Who you are.", None),
    ]


@pytest.fixture(scope="module")
def index():
    return SearchIndex(descriptions)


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
def test_a_tool_is_found_by_any_of_its_words(index, query, name):
    assert index.best(query, 5) == [name]


@pytest.mark.parametrize(
    "query",
    ['"weather', "weather AND", "NOT weather", "words: weather*", "NEAR(weather", "\0weather\ud800",
     "weather'); DROP TABLE prose; --", "^weather - {x}", "weather " + "x " * 100_000],
    ids=range(9),
)  # fmt: skip
def test_a_query_stays_text(index, query):
    assert index.best(query, 5) == ["forecast"]


@pytest.mark.parametrize("query", ["", "  ", '"*"', "zebra"])
def test_a_query_may_match_nothing(index, query):
    assert index.best(query, 5) == []


def test_a_name_outweighs_prose_and_parameters_however_many_there_are():
    many = parameters(**{f"key{n}": {"description": "Some more words."} for n in range(50)})
    tools = [
        ("pay", None, "Send money.", parameters(refund={})),
        ("undo", None, "Make a refund.", None),
        ("refund_charge", None, "Give money back.", many),
        *descriptions(),
    ]
    index = SearchIndex(lambda: tools)
    assert index.best("refund", 10**30) == ["refund_charge", "undo", "pay"]
    assert index.best("refund", 1) == ["refund_charge"]
    assert index.best("refund", 0) == []


def test_the_very_name_comes_first_and_ties_keep_their_order():
    index = SearchIndex(lambda: [(name, None, "", None) for name in ("b_a", "a_b", "b-a")])
    assert index.best("b", 5) == ["b_a", "a_b", "b-a"]
    assert index.best("b-a", 2) == ["b-a", "b_a"]


@pytest.mark.parametrize(
    ("query", "limit", "error"),
    [(None, 5, TypeError), ("a", "5", TypeError), ("a", -1, ValueError)],
)
def test_bad_arguments_are_named(index, query, limit, error):
    with pytest.raises(error, match=r"query|limit"):
        index.best(query, limit)


def test_tools_are_read_once_and_on_first_use():
    reads = []
    index = SearchIndex(lambda: reads.append(1) or descriptions())
    assert reads == []
    assert index.best("weather", 1) == index.best("kelvin", 1)
    assert reads == [1]


def test_threads_share_an_index():
    index = SearchIndex(descriptions)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda query: index.best(query, 1), ["weather", "email"] * 50))
    assert found == [["forecast"], ["send_email"]] * 50


def test_an_index_in_use_pickles(index):
    assert index.best("weather", 1) == pickle.loads(pickle.dumps(index)).best("weather", 1)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_searches_though_it_was_forked_during_a_query(index):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    index.best("weather", 1)
    (database,) = index._by_process.values()
    with database._lock:
        child = context.Process(target=lambda: answers.put(index.best("weather", 1)), daemon=True)
        child.start()
    assert answers.get(timeout=60) == ["forecast"]
    child.join()
