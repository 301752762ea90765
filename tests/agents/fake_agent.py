"""An agent that obeys typed lines: `hook EVENT ID [SOURCE]`, `tools`, `touch FILE`, `exit CODE`.

`state STATE` reports that state, and `write FILE TEXT` writes a file. `call COMMAND` runs a shell
command between the hooks `Before` and `After`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path


def post(message):
    subprocess.run(os.environ["HOOK"], shell=True, input=json.dumps(message).encode())


if "lost" in sys.argv:
    sys.exit("No such conversation")
print("started with", sys.argv[1:], flush=True)
for line in sys.stdin:
    verb, *words = line.split() or [""]
    if verb == "hook":
        post(dict(zip(("hook_event_name", "session_id", "source"), words, strict=False)))
    elif verb == "call":
        call = {"tool_name": "Bash", "tool_input": {"command": " ".join(words)}}
        post(call | {"hook_event_name": "Before"})
        subprocess.run(" ".join(words), shell=True)
        post(call | {"hook_event_name": "After"})
    elif verb == "tools":
        relay = [sys.executable, os.environ["RELAY"], "mcp", "fake"]
        listing = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
        tools = json.loads(subprocess.check_output(relay, input=listing))["result"]["tools"]
        print(len(tools), "tools")
    elif verb == "touch":
        Path(words[0]).write_text("work")
    elif verb == "write":
        Path(words[0]).write_text(" ".join(words[1:]) + "\n")
    elif verb == "state":
        print(f"\x1b]7501;state={words[0]}\a")
    elif verb == "exit":
        sys.exit(int(words[0]))
    print("did", *line.split(), flush=True)
