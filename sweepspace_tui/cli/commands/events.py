"""Print what happens in this project, as one JSON object a line."""

import json
import sys
from contextlib import closing

from sweepspace_tui.cli.frame import Arguments, Parser, command, project
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import connect
from sweepspace_tui.core.text import visible


def configure(parser: Parser) -> None:
    command(parser, events).add_argument(
        "--after", metavar="SEQ", type=int, help="go on from the event with this number"
    )


def events(arguments: Arguments) -> None:
    import asyncio

    from sweepspace_tui.client.host_client import HostClient
    from sweepspace_tui.client.transports import local

    root = project()
    with closing(connect(root)) as started:
        client = HostClient(local(HostFiles(root)), started.host.version, _warn)

    async def follow() -> None:
        async for event in client.events(arguments.after):
            print(json.dumps(event), flush=True)

    asyncio.run(follow())


def _warn(text: str) -> None:
    print(f"sweepspace: {visible(text)}", file=sys.stderr)
