from tests.conformance.support import PAGE, current_page


def test_the_support_table_is_what_the_suite_finds():
    assert PAGE.read_text("utf-8") == current_page(), "run python -m tests.conformance.support"
