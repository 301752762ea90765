"""Small real projects, and the parts that most tests need around them."""

import asyncio
import subprocess
import time

import pytest

from sweepspace_tui.core.events import Events
from sweepspace_tui.host.tool_server import LoopbackToolServer
from sweepspace_tui.store.database import Database
from tests.support.sealing import needs

SHOP = {
    "README.md": "# Shop\n",
    "shop/__init__.py": "",
    "shop/cart.py": (
        "from shop.coupons import discount\n\n\n"
        "class Cart:\n"
        "    def total(self, prices, coupon):\n"
        "        return sum(prices) - discount(coupon)\n"
    ),
    "shop/coupons.py": "def discount(coupon):\n    return 5 if coupon == 'SPRING' else 0\n",
}


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.rstrip()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def until(condition, seconds=60):
    """Wait for something to become true. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while (began := time.monotonic()) and not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause_after(began))
    return result


def pause_after(began):
    """Longer after a costly look, such as a request, so that waiting takes little of the CPU."""
    return min(0.02 + 4 * (time.monotonic() - began), 0.25)


async def eventually(condition, seconds=60):
    """`until`, for tests on an event loop."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


@pytest.fixture
def folder(tmp_path):
    """The shop's files, not in a repository."""
    root = tmp_path.resolve() / "shop"
    write_files(root, SHOP)
    return root


@pytest.fixture
def project(folder):
    """The shop as a git repository with one commit on `main`."""
    needs("git", "install git")
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Open the shop")
    return folder


@pytest.fixture
def events():
    return Events()


@pytest.fixture
async def database(tmp_path):
    opened = await Database.open(tmp_path / "project.db", "project")
    yield opened
    await opened.close()


@pytest.fixture
async def shared_database(tmp_path):
    opened = await Database.open(tmp_path / "shared.db", "shared")
    yield opened
    await opened.close()


@pytest.fixture
async def tool_server():
    opened = LoopbackToolServer()
    yield opened
    await opened.close()
