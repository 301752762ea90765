import subprocess
import sys

SCRIPT = """
import sys
from sweepspace_tui.core.imports import import_narrowly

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
