"""A container that lasts as long as our connection to it, and takes its orders over that.

Its main process only copies its input to the loop below. When we close the connection, or are
killed, that process ends and the engine removes the container. All of this blocks.
"""

import os
import platform
from collections.abc import Mapping
from contextlib import suppress

import psutil
from docker.errors import DockerException
from docker.types import LogConfig

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.containers.engine import Engine, docker_errors
from sweepspace_tui.sandbox.containers.names import LABEL, MACHINE_LABEL
from sweepspace_tui.sandbox.containers.stream import Stream

MOST_PROCESSES = 4096

_STOPPED = "The container has stopped. Check that Docker runs, and try again."
_LOOP = r"""
serve() {
    while read -r script_size input_size; do
        desk=$(mktemp -d -p /var/tmp)
        head -c "$script_size" > "$desk/script"
        head -c "$input_size" > "$desk/input"
        bash "$desk/script" < "$desk/input" > "$desk/output" 2> /dev/null
        code=$? size=$(wc -c < "$desk/output")
        echo "$code $size"
        head -c "$size" "$desk/output"
        rm -rf "$desk"
    done
    kill $$
}
exec cat > >(serve)
"""


class Container:
    """Nothing of the machine is mounted in it. One order at a time."""

    def __init__(self, engine: Engine, image: str, variables: Mapping[str, str]) -> None:
        self._api = api = engine.api
        with docker_errors():
            remove_unstarted(engine)
            limits = api.create_host_config(
                auto_remove=True,
                init=True,
                pids_limit=MOST_PROCESSES,
                security_opt=["no-new-privileges"],
                cap_drop=["NET_RAW", "MKNOD"],
                log_config=LogConfig(type="none"),
            )
            self._id = api.create_container(
                image,
                entrypoint=["bash", "-c", _LOOP],
                stdin_open=True,
                environment=dict(variables),
                labels=owned_by_us(),
                host_config=limits,
            )["Id"]
            self._stream: Stream | None = None
            try:
                wanted = {"stdin": 1, "stdout": 1, "stream": 1}
                self._stream = Stream(api.attach_socket(self._id, params=wanted))
                api.start(self._id)
            except BaseException:
                self.close()
                raise

    def run(self, script: str, given: bytes = b"") -> tuple[int, bytes]:
        """The exit status and standard output of a bash script that reads `given`."""
        order = script.encode(errors="surrogateescape")
        assert self._stream
        with docker_errors():
            try:
                self._stream.write(b"%d %d\n%b%b" % (len(order), len(given), order, given))
                code, size = map(int, self._stream.read_line().split())
                return code, self._stream.read(size)
            except EOFError:
                raise UserError(_STOPPED) from None

    def is_running(self) -> bool:
        with suppress(UserError), docker_errors():
            return bool(self._api.inspect_container(self._id)["State"]["Running"])
        return False

    def save_as(self, image: str) -> None:
        repository, _, tag = image.rpartition(":")
        with docker_errors():
            self._api.commit(self._id, repository, tag)

    def close(self) -> None:
        """Also ends a `run` that another thread waits on."""
        with suppress(UserError), docker_errors():
            self._api.remove_container(self._id, force=True)
        if self._stream:
            self._stream.close()


def owned_by_us() -> dict[str, str]:
    """The labels of a container of this process."""
    return {LABEL: str(os.getpid()), MACHINE_LABEL: platform.node()}


def remove_unstarted(engine: Engine) -> None:
    """One whose owner was killed before it started never ends, so the engine never removes it."""
    ours = {"status": "created", "label": f"{MACHINE_LABEL}={platform.node()}"}
    for container in engine.api.containers(all=True, filters=ours):
        if not psutil.pid_exists(int(container["Labels"][LABEL])):
            with suppress(DockerException):
                engine.api.remove_container(container["Id"])
