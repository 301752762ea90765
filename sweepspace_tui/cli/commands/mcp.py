"""Serve the map tools over stdio, for agents outside Sweepspace."""

from pathlib import Path

from sweepspace_tui.cli.frame import Arguments, command, project
from sweepspace_tui.system import paths


@command()
def mcp(_: Arguments) -> None:
    import asyncio

    asyncio.run(_serve(project()))


async def _serve(root: Path) -> None:
    from sweepspace_tui.codemap.code_map import CodeMap
    from sweepspace_tui.codemap.tools import INSTRUCTIONS
    from sweepspace_tui.core.background import Background, preload
    from sweepspace_tui.core.events import Events

    events = Events()
    background = Background(events)
    code_map = CodeMap(root, paths.made_project_dir(root) / "map", events)
    try:
        background.start(code_map.refresh(), "Building the map")
        await preload("sweepspace_tui.host.mcp_server")
        from sweepspace_tui.host.mcp_server import serve_stdio

        await serve_stdio(code_map.tools(), INSTRUCTIONS)
    finally:
        await background.close()
        await code_map.close()
