"""How long each kind of bad input takes to refuse, behind the slowest bridge."""

from tests.bad_input import BRIDGES, CASES, outcome


def run():
    print("| Input | Seconds | Error text (bytes) |\n|---|--:|--:|")
    for case, (_, words, *own_schema) in CASES.items():
        outcomes = [outcome(case, bridge) for bridge in (BRIDGES[:1] if own_schema else BRIDGES)]
        assert all(words in each["text"] for each in outcomes), case
        seconds = max(each["seconds"] for each in outcomes)
        size = max(len(each["text"].encode()) for each in outcomes)
        print(f"| {case} | {seconds:.2f} | {size} |")
