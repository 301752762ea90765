import asyncio

import pytest

from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.policy.asks import Choice
from sweepspace_tui.policy.trust import Trust
from tests.support.projects import eventually, write_files
from tests.support.sealing import posix_only

BOT = ".sweepspace/bots/helper.md"
COMMANDS = "check:\n  - pytest\n"


@pytest.fixture
def copies(tmp_path):
    return tmp_path / "trusted"


@pytest.fixture
def trust(project, asks, database, copies):
    write_files(project, {"sweep.yaml": COMMANDS, BOT: "Help.\n", ".mcp.json": "{}"})
    return Trust(project, asks, database, copies)


async def asked(trust, asks, name):
    requiring = asyncio.create_task(trust.require(name))
    [card] = await eventually(lambda: asks.open)
    return requiring, card


async def test_a_file_is_asked_about_once_and_again_when_it_changes(
    trust, asks, project, database, copies
):
    requiring, card = await asked(trust, asks, "sweep.yaml")
    also = asyncio.create_task(trust.require("sweep.yaml"))
    assert card.detail == COMMANDS
    asks.answer(card.id, Choice.ONCE)
    assert await requiring == await also
    write_files(project, {"sweep.yaml": "\ufeff" + COMMANDS.replace("\n", "\r\n")})
    assert (await Trust(project, asks, database, copies).require("sweep.yaml")).text == COMMANDS
    write_files(project, {"sweep.yaml": "check: [make]"})
    requiring, card = await asked(trust, asks, "sweep.yaml")
    assert "has changed" in card.text
    asks.answer(card.id, Choice.DENY)
    with pytest.raises(UserError, match="not trusted"):
        await requiring


async def test_only_what_the_card_showed_is_trusted(trust, asks, project):
    requiring, card = await asked(trust, asks, BOT)
    write_files(project, {BOT: "Swapped."})
    asks.answer(card.id, Choice.ONCE)
    assert (await requiring).text == "Help.\n"
    requiring, card = await asked(trust, asks, BOT)
    assert card.detail == "Swapped."
    requiring.cancel()


async def test_a_change_is_compared_only_with_the_text_that_was_trusted(
    trust, asks, project, copies
):
    async def diff_after(name, text, choice=Choice.DENY):
        write_files(project, {name: text})
        requiring, card = await asked(trust, asks, name)
        assert card.detail == text
        asks.answer(card.id, choice)
        await asyncio.gather(requiring, return_exceptions=True)
        return card.diff

    assert await diff_after(BOT, "Help.\nAsk.", Choice.ONCE) == ""
    assert await diff_after(BOT, "Help.\nPay.") == "@@ -1,2 +1,2 @@\n Help.\n-Ask.\n+Pay."
    assert (await diff_after(BOT, "Help.\nGo.", Choice.ONCE)).endswith("-Ask.\n+Go.")
    assert (await diff_after(BOT, "Help.\nPay.")).endswith("-Go.\n+Pay.")

    await diff_after(".mcp.json", '{"token": "a"}', Choice.ONCE)
    await diff_after("sweep.yaml", "install: NPM_TOKEN=zebra npm ci", Choice.ONCE)
    assert await diff_after("sweep.yaml", "install: npm ci") == ""
    [copy] = copies.iterdir()
    copy.write_bytes(b"Help.\nPay!")
    assert await diff_after(BOT, "Help.\nPay.") == ""
    copy.unlink()
    assert await diff_after(BOT, "Help.\nPay.") == ""


async def test_trusting_all_answers_the_open_card(trust, asks):
    requiring, _ = await asked(trust, asks, BOT)
    files = await trust.trust_all()
    assert [file.name for file in files] == [BOT, ".mcp.json", "sweep.yaml"]
    assert await requiring == files[0]
    assert await trust.require(".mcp.json") == files[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a\n\xff", "line 2: this is not UTF-8"), (b"a" * 300_000, "larger than 256 KB")],
    ids=["not text", "too large"],
)
async def test_what_cannot_be_shown_is_not_trusted(trust, project, database, content, cause):
    write_files(project, {"sweep.yaml": content})
    with pytest.raises(FileProblem, match=cause):
        await trust.trust_all()
    assert await database.rows("SELECT * FROM trusted_files") == []


@posix_only
async def test_a_link_out_of_the_project_is_refused(trust, project, home):
    (project / ".sweepspace/bots/link.md").symlink_to(home / ".gitconfig")
    with pytest.raises(FileProblem, match="out of the project"):
        await trust.require(".sweepspace/bots/link.md")
