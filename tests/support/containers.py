"""A real Docker engine of the tests' own, with no network. No test meets the developer's engine.

Nothing is pulled: a Debian root filesystem with a Dockerfile's packages, and the real ruff, stands
under the name of its first image. `python -m tests.support.containers` makes both ahead.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import pytest

import sweepspace_tui
from tests.support.clis import cached
from tests.support.projects import until
from tests.support.sealing import missing, needs

SANDBOX, COMPUTER = (
    (Path(sweepspace_tui.__file__).parent / package / "Dockerfile").read_text()
    for package in ("checks", "computer")
)
# A third of the desktop's size, which every import would pay for: 3D drivers and icons.
UNUSED = ("/usr/lib/*/libLLVM*", "/usr/lib/*/libz3*", "/usr/lib/*/dri/*", "*/Adwaita/*/*")
HOW = "as root on Debian, `apt-get install docker.io mmdebstrap iproute2`"


def root_filesystem(dockerfile):
    packages = ",".join(re.search(r"--no-install-recommends ([^\\\n]+)", dockerfile)[1].split())
    ruff = Path(sys.executable).with_name("ruff")
    make = [
        *(needs("mmdebstrap", HOW), "--quiet", "--variant=apt", "--mode=root"),
        f"--include={packages}",
        "--dpkgopt=force-unsafe-io",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        "--dpkgopt=path-exclude=/usr/share/man/*",
        "--dpkgopt=path-exclude=*.a",
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in UNUSED),
        '--aptopt=Acquire::Retries "0"',
        f"--customize-hook=copy-in {ruff} /usr/local/bin",
        "bookworm",
    ]
    version = hashlib.sha256(f"{packages}{ruff.stat().st_size}".encode()).hexdigest()[:8]
    script = f'mkdir -p "$0" && {shlex.join(make)} "$0/root.tar"'
    return cached(f"debian-{version}", lambda folder: ["sh", "-c", script, folder]) / "root.tar"


def _client(address):
    import docker

    return docker.APIClient(address, timeout=240)


def import_base(address, dockerfile):
    name, tag = re.search(r"^FROM (\S+):(\S+)", dockerfile, re.MULTILINE).groups()
    with _client(address) as client:
        client.import_image_from_file(str(root_filesystem(dockerfile)), repository=name, tag=tag)


@contextmanager
def private_engine(dockerfile=SANDBOX):
    """Yields its address. It changes no route or firewall rule of the machine."""
    if sys.platform != "linux" or os.geteuid():
        missing("A private Docker engine", HOW)
    dockerd = needs("dockerd", HOW)
    folder = Path(tempfile.mkdtemp(prefix="engine-"))
    address = f"unix://{folder}/docker.sock"
    (folder / "daemon.json").write_text(f'{{"deprecated-key-path": "{folder}/key.json"}}')
    start = [
        *(dockerd, f"--config-file={folder}/daemon.json", f"--host={address}"),
        *(f"--data-root={folder}/data", f"--exec-root={folder}/exec", f"--pidfile={folder}/pid"),
        *("--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"),
        f"--cgroup-parent={folder.name}",
    ]
    # In memory, an image is not written to the disk only to be deleted again.
    script = (
        f"mkdir {folder}/data && mount -t tmpfs tmpfs {folder}/data; ip link set lo up; "
        f"exec setpriv --pdeathsig TERM {shlex.join(start)}"
    )
    with (folder / "log").open("wb") as log:
        engine = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-c", script], stdout=log, stderr=log
        )
    try:
        until(lambda: (folder / "docker.sock").exists() or engine.poll() is not None)
        assert engine.poll() is None, (folder / "log").read_text()
        import_base(address, dockerfile)
        yield address
    finally:
        engine.terminate()
        engine.wait()
        shutil.rmtree(folder, ignore_errors=True)
        for group in Path("/sys/fs/cgroup").glob(f"*/{folder.name}"):
            with suppress(OSError):
                group.rmdir()


async def run_there(link, command, folder="/"):
    """The exit status and output of a command in the container behind `link`."""
    from sweepspace_tui.sandbox.containers.container import ContainerSandbox

    done = await ContainerSandbox(link).run(command, cwd=PurePosixPath(folder), timeout=60)
    return done.code, done.output


@pytest.fixture(autouse=True)
def no_docker_engine(home, monkeypatch):
    absent = "npipe:////./pipe/sweepspace-none" if os.name == "nt" else f"unix://{home}/none.sock"
    monkeypatch.setenv("DOCKER_HOST", absent)


@pytest.fixture(scope="session")
def engine_address():
    with private_engine() as address:
        yield address


@pytest.fixture
def docker_engine(engine_address, no_docker_engine, monkeypatch):
    """Makes the private engine this test's `DOCKER_HOST`, and gives a client of it."""
    monkeypatch.setenv("DOCKER_HOST", engine_address)
    with _client(engine_address) as client:
        yield client


if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        print(*pool.map(root_filesystem, (SANDBOX, COMPUTER)), sep="\n")
