"""docs/limits.md agrees with the code, and each entry point refuses what is past a limit."""

import ast
import importlib
import inspect
import pkgutil
import re
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

import sweepspace_tui
from sweepspace_tui.api import operations
from sweepspace_tui.api.operation import OPERATIONS
from sweepspace_tui.client.hosts import ask, connect
from sweepspace_tui.core import limits
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.typed_tools import TypedTool
from sweepspace_tui.team.member import Send
from sweepspace_tui.ui.console.router import MAX_FORM_PASTE
from tests.support.window import PREFIX

DOCS = Path(__file__).parents[2] / "docs"
UNITS = {"KB": 1024, "MB": 1024**2, "GB": 1024**3}
ORDINARY = {
    "int": 1, "float": 0.1, "bool": False, "str": "1", "list": [], "Path": ".",
    "Planning": "skip", "Method": "merge", "Choice": "deny",
}  # fmt: skip
ODD = {
    "int": [-1, 0, limits.MAX_NUMBER],
    "str": ["", "\0", "\ud800", "../..", "--help", "'; DROP TABLE tasks; --", "x" * 200],
}


def rows(page):
    lines = (DOCS / page).read_text(encoding="utf-8").splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith("| ")]


def test_the_table_of_limits_agrees_with_the_code():
    table = rows("limits.md")[1:]
    assert len(table) > 40
    for _, stated, _, constant in table:
        module, _, name = constant.strip("`").rpartition(".")
        number, _, unit = stated.replace(",", "").partition(" ")
        value = getattr(importlib.import_module(f"sweepspace_tui.{module}"), name)
        assert int(number) * UNITS.get(unit, 1) == value, constant


def test_each_message_in_troubleshooting_is_one_that_the_code_has():
    texts = "\n".join(
        node.value
        for file in Path(sweepspace_tui.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    quoted = [text for row in rows("troubleshooting.md") for text in re.findall('"(.+?)"', row[0])]
    assert len(quoted) > 20
    assert [part for text in quoted for part in text.split("…") if part.strip() not in texts] == []


def every_request():
    """Its name, and for each parameter the name of its type, or None if it may be left null."""
    for found in pkgutil.iter_modules(operations.__path__):
        importlib.import_module(f"{operations.__name__}.{found.name}")
    for name, operation in OPERATIONS.items():
        _, *parameters = inspect.signature(operation.checked).parameters.values()
        yield name, {it.name: getattr(it.annotation, "__name__", None) for it in parameters}


def test_no_request_fails_on_odd_input_or_takes_too_much(sweepspace, project):
    """The fixture fails the test for a traceback in the host's log."""
    sweepspace.run(project, "task", "add", "Tax")
    too_much = ["x" * (limits.MAX_TEXT + 1), 10**30, float("nan"), [""] * (limits.MAX_ITEMS + 1)]
    for method, kinds in every_request():
        ordinary = {name: ORDINARY.get(kind) for name, kind in kinds.items()}
        for name, kind in kinds.items():
            for value in too_much:
                with pytest.raises(UserError, match=f"`{name}` can (have|be) [0-9,]+"):
                    ask(project, method, **ordinary | {name: value})
            for value in ODD.get(kind, ()) if method not in ("task.run", "pane.wait") else ():
                try:
                    ask(project, method, **ordinary | {name: value})
                except UserError as error:
                    assert "The host failed" not in str(error), (method, name, value)
    with closing(connect(project)) as connection:
        connection.send({"method": ["stop"]})
        assert "error" in connection.receive()
    late = sweepspace.run(project, "agent", "start", "nobody", "--save-as", "x" * 201, status=1)
    assert "`save_as` can have 200 characters" in late.stderr
    findings = ask(project, "night.preflight", budget=1_000_001)
    assert [(it["name"], it["level"]) for it in findings] == [("budget", "stop")]
    assert "1 to 100,000" in sweepspace.run(project, "chat", "log", "--limit=-1", status=1).stderr
    assert "10,000" in sweepspace.run(project, "map", "search", "x" * 10_001, status=1).stderr


async def test_a_tool_call_that_is_too_large_is_refused(tool_server):
    async def never(_):
        raise AssertionError

    grant = await tool_server.grant([TypedTool("send", "", Send, never)])
    call = {"name": "send", "arguments": {"text": "x" * (limits.MAX_TEXT + 1)}}
    async with httpx2.AsyncClient() as agent:
        reply = await agent.post(
            grant.mcp_url,
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={"Authorization": f"Bearer {grant.token}", "Accept": "application/json"},
        )
    assert "`text` can have 1,000,000 characters" in reply.text


def test_a_paste_that_is_too_large_for_a_form_is_refused(sweepspace, project):
    window = sweepspace.open(project)
    window.sees("? Help")
    window.press(PREFIX, "2")
    window.sees("New")
    window.press("n")
    window.sees("Cancel")
    window.press(f"\x1b[200~{'x' * (MAX_FORM_PASTE + 1)}\x1b[201~")
    window.sees("Nothing was pasted")
    assert "xxx" not in window.text
