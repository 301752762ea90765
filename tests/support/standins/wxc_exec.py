"""Stands in for `wxc-exec.exe` on Linux: `wxc_exec.py MODE LXC_EXEC [--probe] POLICY`.

MXC's own Linux executor enforces the policy's files. It has neither of Windows' network shapes, so
the command gets no network, and in the mode `whole` a relay to the proxy's port. `nothing` confines
nothing, and `old` is a Windows without the container.
"""

import json
import os
import shlex
import subprocess
import sys

RELAY = """
import asyncio, sys
async def copy(reader, writer):
    while data := await reader.read(4096):
        writer.write(data)
    writer.close()
async def main(side, port):
    async def join(reader, writer):
        inside = side == "inside"
        other = await (
            asyncio.open_unix_connection("relay")
            if inside
            else asyncio.open_connection("127.0.0.1", port)
        )
        await asyncio.gather(copy(reader, other[1]), copy(other[0], writer))
    if side == "inside":
        server = await asyncio.start_server(join, "127.0.0.1", port)
    else:
        server = await asyncio.start_unix_server(join, "relay")
    await server.serve_forever()
asyncio.run(main(*sys.argv[1:]))
"""

mode, executor, *options, file = sys.argv[1:]
with open(file) as opened:
    policy = json.load(opened)
if options:
    facts = ("baseContainerSupportsDenyPaths", "baseContainerSupportsIdentitylessLoopbackProxy")
    tier = "appcontainer-dacl" if mode == "old" else "base-container"
    print(json.dumps({"tier": tier, "probes": dict.fromkeys(facts, True)}))
    sys.exit()
process = policy["process"]
if mode == "nothing":
    environment = dict(each.split("=", 1) for each in process["env"])
    sys.exit(subprocess.call(shlex.split(process["commandLine"]), env=environment))
port = policy.pop("runtimeConfig", {}).get("networkProxy", "").rpartition(":")[2]
relay = None
if port and mode == "whole":
    os.chdir(os.path.join(os.path.dirname(file), "command"))
    python = [os.path.realpath(sys.executable), "-ISc", RELAY]
    relay = subprocess.Popen([*python, "outside", port])
    inside = f"cd {shlex.quote(os.getcwd())}; {shlex.join([*python, 'inside', port])}"
    process["commandLine"] = f"({inside}) >/dev/null 2>&1 & sleep 1; {process['commandLine']}"
with open(file, "w") as opened:
    json.dump(policy | {"containment": "process", "network": {}}, opened)
code = subprocess.call([executor, file])
if relay:
    relay.kill()
sys.exit(code)
