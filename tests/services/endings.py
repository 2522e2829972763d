"""The ways in which a handler can end, once it has written its row."""

from standard_tool import ToolError, report_progress


def end(ending, number, execute):
    match ending:
        case "refuse":
            raise ToolError("sold out")
        case "crash":
            raise KeyError(number)
        case "wait":  # For as long as the test holds this number's lock.
            report_progress(1)
            execute(f"SELECT pg_advisory_xact_lock({number})")
        case "lose the commit":
            execute("SET LOCAL synchronous_commit = on")
