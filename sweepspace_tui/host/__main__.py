"""`python -m sweepspace_tui.host ROOT KEY VERSION`, as a client starts it."""

import gc
import os
import sys
from pathlib import Path

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.system.keeper import keep_descendants
from sweepspace_tui.system.locks import try_lock
from sweepspace_tui.system.paths import pinned_keys


def main(root: Path, key: str, version: str) -> None:
    pinned_keys[root] = key
    files = HostFiles(root)
    if try_lock(files.lock) is None:
        return
    keeper_pid = keep_descendants()

    gc.disable()  # Until the workspace has been imported.
    # Imported after the fork, so that the keeper stays small.
    import asyncio
    import faulthandler

    from sweepspace_tui.host.logs import log_to
    from sweepspace_tui.host.server import Host
    from sweepspace_tui.system.heap import share_heap_among_threads
    from sweepspace_tui.system.network import past_proxies

    # For the host's own calls, as to a local MCP server, and for every command that it starts.
    os.environ.update(past_proxies(os.environ))
    faulthandler.enable()
    share_heap_among_threads()
    # A busy thread otherwise holds up each of an echo's system calls for 5 ms.
    sys.setswitchinterval(0.0002)
    log_to(files.log)

    async def serve() -> None:
        await Host(root, version, keeper_pid).run()
        # All is saved and closed. A thread that is still busy must not keep the lock.
        os._exit(0)

    asyncio.run(serve())


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
