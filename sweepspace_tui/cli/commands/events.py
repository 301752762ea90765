"""Print what happens in this project, as one JSON object a line."""

import json
from contextlib import closing

from sweepspace_tui.cli.frame import Arguments, argument, command, project, warn
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import connect


@command(argument("--after", "SEQ", type=int, help="go on from the event with this number"))
def events(arguments: Arguments) -> None:
    import asyncio

    from sweepspace_tui.client.host_client import HostClient, local

    root = project()
    with closing(connect(root)) as started:
        version = started.host.version
    client = HostClient(local(HostFiles(root)), version, lambda text: warn(f"sweepspace: {text}"))

    async def follow() -> None:
        async for event in client.events(arguments.after):
            print(json.dumps(event), flush=True)

    asyncio.run(follow())
