import asyncio
import hashlib
import io
import json
import os
import zipfile
from dataclasses import replace

import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Progress
from sweepspace_tui.installs import Installs, runtimes
from sweepspace_tui.system.paths import tools_dir
from tests.support.fetching import tarball, write_program
from tests.support.sealing import posix_only

UV = tarball({"uv-linux/uv": "#!/bin/sh\necho uv 0.9.1\n"})
NODE = tarball({"node-v24/bin/node": "#!/bin/sh\necho v24.1.0\n", "node-v24/bin/npm": ""})


@pytest.fixture(autouse=True)
def bare_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "mine"))


def left_in_tools():
    return [name for name in os.listdir(tools_dir()) if not name.endswith(".lock")]


@posix_only
async def test_a_missing_runtime_is_fetched_once_by_two_hosts(site, events):
    uv, progress = site.runtime("uv", "uv.tar.gz", UV), []
    events.subscribe(Progress, progress.append)

    found = await asyncio.gather(*(Installs(events, [uv]).runtime("uv") for _ in range(2)))

    assert found == [[str(tools_dir() / "uv" / "uv")]] * 2
    assert site.asked == ["/sums", "/uv.tar.gz"]
    assert left_in_tools() == ["uv"]
    assert (len(UV), len(UV)) in [(each.done, each.total) for each in progress]
    assert progress[-1].finished


@posix_only
async def test_node_is_fetched_only_when_the_users_is_too_old(site, events, tmp_path):
    write_program(tmp_path / "mine", "npm", "")
    mine = [str(write_program(tmp_path / "mine", "node", "#!/bin/sh\necho v22.9.0\n") / "node")]
    installs = Installs(events, [site.runtime("node", "node.tar.gz", NODE)])

    assert await installs.runtime("node", "20") == mine
    assert not site.asked
    assert await installs.runtime("node", "22.19") == [str(tools_dir() / "node/bin/node")]
    assert await installs.find("node") == mine


@posix_only
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("changed", "does not match its published checksum"),
        ("cut", "was cut short"),
        ("gone", "could not be fetched"),
        ("portal", "has no checksum"),
    ],
)
async def test_a_bad_download_leaves_nothing_and_can_be_retried(site, events, fault, words):
    installs = Installs(events, [site.runtime("uv", "uv.tar.gz", UV)])
    good = dict(site.pages)
    faults = {"changed": {"/uv.tar.gz": NODE}, "gone": {"/uv.tar.gz": None}}
    site.pages |= (faults | {"portal": {"/sums": b"<html>Sign in"}}).get(fault, {})
    site.cut = {"/uv.tar.gz"} if fault == "cut" else set()

    with pytest.raises(UserError, match=f"uv was not installed.*{words}"):
        await installs.runtime("uv")
    assert left_in_tools() == []
    assert words in installs.failures["uv"]

    site.pages, site.cut = good, set()
    assert await installs.version(await installs.runtime("uv")) == "0.9.1"
    assert not installs.failures


@posix_only
async def test_an_archive_cannot_write_outside_its_folder(site, events, home):
    uv = site.runtime("uv", "uv.tar.gz", tarball({"../../../../escaped": ""}))
    with pytest.raises(UserError, match="could not be unpacked"):
        await Installs(events, [uv]).runtime("uv")
    assert not list(home.rglob("escaped"))
    assert left_in_tools() == []


async def test_a_zip_without_a_top_folder_is_unpacked_whole(site, tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("uv.exe", "program")
    await runtimes.fetch(site.runtime("uv", "uv.zip", packed.getvalue()), tmp_path, lambda *_: None)
    assert (tmp_path / "uv" / "uv.exe").read_text() == "program"


@posix_only
async def test_git_is_found_in_a_github_release_and_unpacks_itself(site, events):
    """A script stands in for the extractor, which stops reading at a switch that it lacks."""
    name = "PortableGit-2.56.0-64-bit.7z.exe"
    extractor = b"""#!/bin/sh
        o=${0%/*}/PortableGit
        for word; do case $word in -y) ;; -o*) o=${word#-o} ;; *) break ;; esac; done
        /bin/mkdir -p "$o/cmd" "$o/bin"; /bin/cp "$0" "$o/cmd/git"
    """
    git = replace(site.runtime("git", name, extractor), build="-64-bit.7z.exe")
    digest = f"sha256:{hashlib.sha256(extractor).hexdigest()}"
    assets = [
        {"browser_download_url": f"{site.url}/{each}", "digest": digest}
        for each in ("Git-2.56.0-64-bit.exe", "PortableGit-2.56.0-arm64.7z.exe", name)
    ]
    site.pages["/sums"] = json.dumps({"assets": assets}).encode()

    assert await Installs(events, [git]).runtime("git") == [str(tools_dir() / "git/cmd/git")]


@posix_only
async def test_without_a_build_for_this_system_the_package_is_named():
    with pytest.raises(UserError, match=r"apt install git|xcode-select"):
        await Installs(Events()).runtime("git")
