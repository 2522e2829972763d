import pytest

from standard_tool import Media
from tests.frameworks.loops import LOOPS
from tests.frameworks.test_export import Bank, payments, returning

loop = LOOPS["strands"]


@pytest.mark.parametrize(
    ("response", "paid"), [("yes", [2]), ("Y", [2]), ("no", []), ({"ok": False}, []), (1, [])]
)
def test_only_a_clear_yes_runs_the_call(response, paid):
    bank = Bank()
    loop.run(loop.export(bank.tools), payments(2), approve=lambda _: response)
    assert bank.paid == paid


def test_any_text_goes_as_a_document_and_audio_as_a_note():
    files = [Media(b"pass", "text/x-python"), Media(b"RIFF", "audio/wav")]
    seen = loop.run(loop.export(returning(files)), [("give", {})])
    assert seen.media == [("application/txt", b"pass")]
    assert "(audio/wav) was not sent" in seen.answers[0]
