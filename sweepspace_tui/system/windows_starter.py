"""Run by `windows_detach`: reads its order from a file, and adds what it started to that file."""

import _winapi
import json
import os
import subprocess
import sys

assert sys.platform == "win32"


def main(order_file: str) -> None:
    # It runs without the environment's packages, and must not put them before Python's own.
    sys.path.append(os.path.abspath(os.path.join(__file__, "..", "..", "..")))
    from sweepspace_tui.system.windows_jobs import ends_with_a_job

    with open(os.open(order_file, os.O_RDWR | os.O_BINARY | os.O_TEMPORARY), "r+b") as file:
        order = json.loads(file.read())
        if not order["tied"] and ends_with_a_job():
            return
        # While the child holds this, no new process gets our id and so passes for its parent.
        # Else the `taskkill /T` with which a brain ends a slow command could end the host too.
        own = _winapi.OpenProcess(_winapi.SYNCHRONIZE, True, os.getpid())
        with open(order["errors"], "ab") as errors:
            process = subprocess.Popen(
                order["argv"],
                cwd=order["cwd"],
                env=order["env"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": [own]}),
                # A hidden console of its own: ConPTY needs one.
                creationflags=subprocess.CREATE_NO_WINDOW,
            )
        file.write(b"%d" % process.pid)


if __name__ == "__main__":
    main(sys.argv[1])
