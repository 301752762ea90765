import shutil
import subprocess
import sys

from sweepspace_tui.core import dataclass_code

SCRIPT = """
import sys
from sweepspace_tui.core.imports import defer_model_building, import_narrowly

defer_model_building()
import_narrowly("sweepspace_tui.brains.opencode.conversation")
import_narrowly("sweepspace_tui.host.tool_http")
print(*sys.modules)
import_narrowly("sweepspace_tui.host.mcp_server")
print(*sys.modules)
import_narrowly("sweepspace_tui.brains.opencode.relay")
import mcp
print(mcp.Client.__name__, mcp.server.MCPServer.__name__, hasattr(mcp, "Nothing"))
"""


def test_a_library_is_imported_only_as_far_as_it_is_used():
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    talking, serving, whole = map(str.split, said.splitlines())
    assert "acp.connection" in talking
    assert not {"acp.schema", "mcp_types"} & set(talking)
    assert "mcp.server.lowlevel" in serving
    assert not {"mcp.client.session", "mcp.server.mcpserver", "httpx2"} & set(serving)
    assert whole == ["Client", "MCPServer", "False"]


DATACLASS = """
import sys, dataclasses, dataclass_code

compiled = []
sys.addaudithook(lambda event, _: event == "compile" and compiled.append(1))
dataclass_code.reuse()
Point = dataclasses.make_dataclass("Point", [(sys.argv[1], int)], frozen=True)
print(bool(compiled), Point(1), Point(1) == Point(1) != Point(2))
"""


def test_a_dataclass_is_compiled_once_and_again_when_it_changes(tmp_path):
    shutil.copy(dataclass_code.__file__, tmp_path)

    def define(field):
        argv = [sys.executable, "-c", DATACLASS, field]
        return subprocess.check_output(argv, cwd=tmp_path, text=True).strip()

    assert define("x") == "True Point(x=1) True"
    assert define("x") == "False Point(x=1) True"
    assert define("y") == "True Point(y=1) True"
    [kept] = tmp_path.glob("__pycache__/dataclasses.*")
    kept.write_bytes(kept.read_bytes()[:50])
    assert define("x") == "True Point(x=1) True"
