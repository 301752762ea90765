import pytest

from sweepspace_tui.work.crew.commit_messages import message_in


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("No block.", ""),
        ("<commit></commit>", ""),
        ("Between `<commit>` and `</commit>`:\n<commit>Add tax</commit> Bye.", "Add tax"),
        ("<COMMIT>\r\n```text\r\nAdd tax\r\nTwo percent.\r\n```\r\n", "Add tax\n\nTwo percent."),
        ("<commit>Add \x1b[2Jtax</commit>", "Add \\x1b[2Jtax"),
    ],
)
def test_the_message_is_found_however_a_model_writes_it(reply, message):
    assert message_in(reply) == message
