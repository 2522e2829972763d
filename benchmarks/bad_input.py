"""How long each kind of bad input takes to refuse, behind the slowest bridge, and each schema."""

from tests.bad_input import BRIDGES, CASES, SCHEMAS, outcome


def run():
    print("| Input | Seconds | Error text (bytes) |\n|---|--:|--:|")
    for case, (_, words, *own_schema) in CASES.items():
        outcomes = [outcome(case, bridge) for bridge in (BRIDGES[:1] if own_schema else BRIDGES)]
        assert all(words in each["text"] for each in outcomes), case
        seconds = max(each["seconds"] for each in outcomes)
        size = max(len(each["text"].encode()) for each in outcomes)
        print(f"| {case} | {seconds:.2f} | {size} |")
    print("\n| Schema | Outcome | Seconds | Memory (MB) |\n|---|---|--:|--:|")
    for case, (_, words) in SCHEMAS.items():
        result = outcome(case)
        assert words in result["text"] if words else result["text"] is None, case
        verdict = "Refused" if words else "Loads"
        print(f"| {case} | {verdict} | {result['seconds']:.2f} | {result['megabytes']:.0f} |")
