import os
import shutil
import socket
import sys
from pathlib import Path

import psutil
import pytest

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.linux import confinement, kept_files, layout
from sweepspace_tui.sandbox.local import open_sandbox, remove_leftovers
from sweepspace_tui.sandbox.spec import SandboxSpec, shells_dir
from sweepspace_tui.system import paths, processes
from sweepspace_tui.system.trees import is_alive
from tests.support.confinement import KEY, add_worktree, commit
from tests.support.gates import run_launch
from tests.support.projects import eventually, git, write_files
from tests.support.sealing import needs, posix_only

pytestmark = posix_only


async def test_only_the_folder_and_private_places_can_be_written(confine, enter, project, home):
    folder = enter()
    sh = await confine(folder)
    note = f"/tmp/{os.urandom(8).hex()}"
    assert await sh(f"echo a > new.txt && echo b > {note} && mkdir -p $UV_CACHE_DIR") == (0, "")
    assert await sh(f"cat {note}") == (0, "b\n")
    assert (folder / "new.txt").read_text() == "a\n"
    assert not os.path.exists(note)
    for outside in (home / "x", project.parent / "x", paths.app_dir() / "rules.yaml"):
        await sh(f"echo x > {outside}")
        assert not outside.exists()
    assert (await sh(f"echo x > {home}/x"))[0] != 0
    assert (await sh(f"echo x > {paths.app_dir()}/x"))[0] != 0


async def test_secret_files_give_nothing(confine, enter, project, home):
    folder = enter()
    write_files(folder, {".env": KEY, "a b/it's.key": KEY, ".aws/config": KEY})
    write_files(project, {".env.local": KEY})
    write_files(home, {".ssh/id_ed25519": KEY, ".netrc": KEY, ".config/gh/hosts.yml": KEY})
    write_files(home, {".local/share/opencode/auth.json": KEY, "app/projects/x/notes": KEY})
    write_files(home, {"vault/real": KEY, "plain.txt": "plain"})
    (folder / ".env.linked").symlink_to(home / "vault/real")
    write_files(folder, {".env.example": "template"})
    sh = await confine(folder)
    _, output = await sh(f"grep -Rh '' --exclude-dir=.git . {project} {home}")
    assert KEY not in output
    assert "template" in output
    assert "plain" not in output
    write_files(folder, {"shop/later.env": KEY})
    assert await sh("cat shop/later.env") == (0, "")


async def test_keys_leave_the_environment_unless_allowed(confine, monkeypatch):
    monkeypatch.setenv("STRIPE_SECRET", KEY)
    monkeypatch.setenv("PIP_INDEX_URL", f"https://me:{KEY}@example.test/simple")
    monkeypatch.setenv("GREETING", "it's\n$(fine)")
    sh = await confine()
    _, output = await sh("env; cat /proc/*/environ /proc/*/cmdline")
    assert KEY not in output
    assert "PIP_INDEX_URL=https://example.test/simple" in output
    assert "GREETING=it's\n$(fine)" in output
    assert await sh("echo $STRIPE_SECRET", variables=("STRIPE_SECRET",)) == (0, f"{KEY}\n")


async def test_sockets_are_covered(confine, home, project, monkeypatch):
    monkeypatch.chdir(home)
    paths.private_dir(paths.app_dir() / "hosts")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{home}/docker")
    addresses = ["agent", "docker", "app/hosts/control", str(home / "editor")]
    servers = [socket.create_server(address, family=socket.AF_UNIX) for address in addresses]
    write_files(project, {"knock.py": KNOCK})
    knock = f"{sys.executable} knock.py {' '.join(str(home / name) for name in addresses)}"
    sh = await confine()
    try:
        assert await sh(knock) == (0, "")
        assert await sh(knock, credentials=True) == (0, "agent\n")
        assert await sh(knock, reads=[paths.app_dir()]) == (0, "")
    finally:
        for server in servers:
            server.close()


KNOCK = """
import os, socket, sys
for address in sys.argv[1:]:
    if socket.socket(socket.AF_UNIX).connect_ex(address) == 0:
        print(os.path.basename(address))
"""


@pytest.mark.parametrize("git_command", ["git", f"env -i PATH={os.defpath} HOME=$HOME git"])
async def test_masks_never_reach_a_commit(confine, enter, project, git_command):
    commit(project, {".env": KEY, "a b/[x].key": KEY, ".gitattributes": "*.key filter=other\n"})
    folder = enter()
    write_files(folder, {".env.local": KEY, "a b/[x].key": "changed by the user"})
    before = sorted(folder.rglob("*"))
    sh = await confine(folder)
    assert KEY not in (await sh("cat .env .env.local a*/*"))[1]
    assert ".env" not in (await sh(f"{git_command} status --short"))[1]
    await sh(f"{git_command} add -f .env.local")
    work = f"echo 1 >> README.md && {git_command} add -A && {git_command} commit -qam Work"
    assert await sh(work) == (0, "")
    assert git(folder, "show", "--name-only", "--format=", "HEAD") == "README.md"
    assert (folder / ".env").read_text() == KEY
    assert git(folder, "status", "--short") == ' M "a b/[x].key"\n?? .env.local'
    assert [path for path in sorted(folder.rglob("*")) if ".git" not in path.parts] == [
        path for path in before if ".git" not in path.parts
    ]


async def test_masks_stay_out_of_a_nested_repository(confine, project):
    nested = project / "vendor"
    write_files(nested, {"a.txt": "a"})
    git(nested, "init", "-q")
    commit(nested, {".env": KEY})
    sh = await confine()
    assert await sh("cd vendor && echo b > a.txt && git commit -qam Work") == (0, "")
    assert git(nested, "show", "HEAD:.env") == KEY
    assert (await sh("touch vendor/.git/hooks/pre-commit"))[0] != 0


async def test_a_secret_deleted_meanwhile_leaves_no_file(project, bubblewrap):
    write_files(project, {".env": KEY})
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        launch = await shell.wrap(Needs())
        (project / ".env").unlink()
        assert await run_launch(launch, "true", project) == (0, "")
        assert not (project / ".env").exists()
        assert not os.path.exists(launch.program)
    assert not Path(launch.program).parent.exists()


async def test_what_tests_and_installs_need_stays_readable(confine, project):
    certificate = "-----BEGIN CERTIFICATE-----"
    commit(project, {"tests/server.key": "fixture"})
    commit(project, {"locales/en/credentials.json": '{"title": "Sign in"}'})
    write_files(project, {"ca.pem": certificate, "tests/mine.key": KEY})
    write_files(project, {".npmrc": f"fund=false\n//example.test/:_authToken={KEY}\n"})
    sh = await confine()
    assert await sh("cat .npmrc tests/*.key ca.pem") == (0, f"fund=false\nfixture{certificate}")
    assert await sh("cat locales/en/*") == (0, '{"title": "Sign in"}')


async def test_everyday_git_works(confine, enter, project):
    commit(project, {".env": KEY})
    git(project, "pack-refs", "--all")
    folder = enter()
    sh = await confine(folder)
    code, output = await sh(
        "set -e; echo 1 >> README.md; git stash -q; git stash pop -q; git commit -qam One; "
        "git revert --no-edit HEAD; git cherry-pick HEAD~1; git rebase -qf HEAD~2; "
        "git commit -q --amend -m Last; git reset -q --hard; git status --short"
    )
    assert code == 0, output
    assert "error" not in output
    assert git(folder, "log", "-1", "--format=%s") == "Last"
    assert git(project, "fsck", "--no-dangling") == ""


async def test_hooks_config_and_agent_settings_are_read_only(confine, enter, project):
    commit(project, {".sweepspace/rules.yaml": "", ".mcp.json": "{}", ".husky/_/h": ""})
    git(project, "config", "core.hooksPath", ".husky/_")
    folder = enter()
    config = (project / ".git/config").read_bytes()
    sh = await confine(folder)
    for command in (
        f"echo x > {project}/.git/hooks/pre-commit",
        "echo x > .husky/pre-commit",
        "git config core.fsmonitor x",
        "mv .git old",
        "mv .sweepspace old",
        "echo x > .sweepspace/rules.yaml",
        "echo x > .mcp.json",
    ):
        assert (await sh(command))[0] != 0, command
    await sh(f"echo /tmp > {project}/.git/commondir")
    assert not (project / ".git/commondir").exists()
    assert (project / ".git/config").read_bytes() == config
    assert await sh("git config shop.open yes", git_settings=True) == (0, "")
    assert git(project, "config", "shop.open") == "yes"
    assert "mask" not in (project / ".git/config").read_text()


async def test_a_token_in_a_remote_address_is_hidden(confine, project):
    git(project, "remote", "add", "origin", f"https://{KEY}@example.test/shop.git")
    sh = await confine()
    assert await sh("git remote get-url origin") == (0, "https://example.test/shop.git\n")
    assert KEY in (await sh("git remote get-url origin", credentials=True))[1]


async def test_a_worktree_cannot_touch_the_checkout_or_another_task(confine, project):
    folder, other = add_worktree(project), add_worktree(project, "2")
    main = git(project, "rev-parse", "main")
    sh = await confine(folder)
    assert await sh("git commit -q --allow-empty -m Mine") == (0, "")
    for command in (
        "git update-ref refs/heads/main HEAD",
        "git pack-refs --all",
        f"echo x > {project}/README.md",
        f"git -C {project} rm -q --cached README.md",
        f"ls {other}",
    ):
        await sh(command)
    assert (await sh(f"ls {other}"))[0] != 0
    await sh("git worktree prune")
    assert git(project, "rev-parse", "main") == main
    assert git(project, "log", "-1", "--format=%s", "sweep/1") == "Mine"
    assert git(project, "status", "--short") == git(other, "status", "--short") == ""


async def test_a_read_only_run_changes_nothing(confine, enter, home):
    folder = enter()
    sh = await confine(folder, read_only=True)
    # In a worktree the write may succeed, into a layer that is thrown away.
    await sh(f"{sys.executable} -c \"open('x', 'w')\"")
    assert not (folder / "x").exists()
    await sh("rm -f x")
    assert (await sh("git commit --allow-empty -m No"))[0] != 0
    assert (await sh(f"touch {home}/x", writes=[home / "x"], machine=True))[0] != 0
    assert await sh("git status --short && cat <<< fine") == (0, "fine\n")
    assert not (home / "x").exists()


async def test_an_allowed_read_opens_that_file_for_that_command(confine, project, home):
    write_files(project, {".env": "first", ".env.local": "second"})
    write_files(home, {".ssh/config": "third", ".ssh/id_rsa": KEY})
    sh = await confine()
    everything = "cat .env .env.local ~/.ssh/* 2>/dev/null"
    assert (await sh(everything, reads=[project / ".env"]))[1] == "first"
    assert (await sh(everything, reads=[home / ".ssh/config"]))[1] == "third"
    assert (await sh(everything, reads=[home, project]))[1] == ""
    assert (await sh(everything))[1] == ""


async def test_an_allowed_write_leaves_its_neighbours_alone(confine, home):
    write_files(home, {"notes.txt": "old", "other.txt": "other", ".ssh/id_rsa": KEY})
    sh = await confine()
    assert await sh("sed -i s/old/new/ ~/notes.txt", writes=[home / "notes.txt"]) == (0, "")
    await sh("mkdir -p ~/a/b; echo x > ~/other.txt; rm ~/other.txt", writes=[home / "a/b"])
    _, output = await sh("echo x > ~/.ssh/config; cat ~/.ssh/*", writes=[home / ".ssh/config"])
    assert output == "x\n"
    assert (home / "notes.txt").read_text() == "new"
    assert (home / "a/b").is_dir()
    assert (home / "other.txt").read_text() == "other"
    assert (home / ".ssh/config").read_text() == "x\n"


async def test_an_allowed_change_reaches_protected_and_masked_files(confine, project):
    write_files(project, {".claude/a.json": "", ".claude/b.json": "", "build/x.key": KEY})
    git(project / "build", "init", "-q")
    sh = await confine()
    await sh(
        "echo x > .claude/a.json; echo x > .claude/b.json", writes=[project / ".claude/a.json"]
    )
    assert [path.read_text() for path in sorted(project.glob(".claude/*"))] == ["x\n", ""]
    hook = project / ".git/hooks/pre-commit"
    await sh(f"echo x > {hook}; git config a.b c", writes=[hook])
    assert hook.exists()
    assert "[a]" not in (project / ".git/config").read_text()
    assert await sh("rm -r build", writes=[project / "build"]) == (0, "")


async def test_a_command_that_needs_the_machine_runs_outside_without_keys(
    confine, home, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    sh = await confine()
    assert await sh("touch ~/x; echo $OPENAI_API_KEY", machine=True) == (0, "\n")
    assert (home / "x").exists()


async def test_too_many_secret_files_is_a_refusal(confine, project, monkeypatch):
    monkeypatch.setattr(layout, "MOST_SECRET_FILES", 2)
    write_files(project, {f"{number}.key": KEY for number in range(3)})
    sh = await confine()
    with pytest.raises(UserError, match="at most 2 can be hidden"):
        await sh("true")


async def test_a_bubblewrap_in_the_project_is_passed_over(project, bubblewrap, monkeypatch):
    write_files(project, {"bin/bwrap": "#!/bin/sh\n"})
    (project / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(project / "bin"))
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        assert shell.unconfined == "bubblewrap is not installed"


async def test_what_a_crash_left_is_removed(project):
    left = shells_dir() / paths.project_key(project) / "old/tmp/cache"
    write_files(left, {"file": ""})
    left.chmod(0o500)
    remove_leftovers(project)
    assert not left.parents[1].exists()


async def test_links_in_the_home_folder_mask_neither_devices_nor_the_project(
    confine, project, home
):
    commit(project, {"bashrc": "alias l=ls\n"})
    (home / ".bashrc").symlink_to(project / "bashrc")
    (home / ".bash_history").symlink_to("/dev/null")
    (project / ".env").symlink_to("/dev/null")
    sh = await confine()
    assert await sh("echo x > /dev/null && git diff && cat bashrc") == (0, "alias l=ls\n")


async def test_hooks_that_are_missing_or_linked_are_read_only_too(confine, project):
    shutil.rmtree(project / ".git/hooks", ignore_errors=True)
    sh = await confine()
    plant = "mkdir -p .git/hooks; touch .git/hooks/pre-commit"
    assert (await sh(plant))[0] != 0
    (project / ".git/hooks").rename(project / "hooks")
    (project / ".git/hooks").symlink_to("../hooks")
    assert (await sh(plant))[0] != 0


async def test_large_files_are_stored_where_the_user_finds_them(confine, project):
    needs("git-lfs", "install git-lfs")
    git(project, "lfs", "install")
    commit(project, {".gitattributes": "*.bin filter=lfs -text\n"})
    sh = await confine(add_worktree(project))
    assert await sh("echo big > a.bin && git add a.bin && git commit -qm Big") == (0, "")
    git(project, "merge", "-q", "sweep/1")
    assert (project / "a.bin").read_text() == "big\n"


async def test_ending_a_command_ends_what_it_started(project, bubblewrap):
    async with open_sandbox(SandboxSpec(project, project)) as shell:
        launch = await shell.wrap(Needs())
        argv = [launch.program, "-c", "setsid sleep 600 & echo started; wait"]
        async with processes.spawn(argv, cwd=project) as process:
            await process.stdout.readline()
            started = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            await eventually(lambda: not any(map(is_alive, started)))


async def test_a_personal_skill_can_be_run_but_its_keys_stay_hidden(confine, home):
    files = {"skills/pr/run.sh": "echo ran", "skills/pr/.env": KEY, ".credentials.json": KEY}
    write_files(home / ".claude", files)
    sh = await confine()
    _, output = await sh("cd ~/.claude; sh skills/pr/run.sh; cat skills/pr/.env .credentials.json")
    assert output.startswith("ran\n")
    assert KEY not in output
    assert (await sh("touch ~/.claude/skills/pr/new"))[0] != 0


async def test_a_library_that_a_command_plants_is_not_loaded_outside(confine, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/tmp/lib")
    sh = await confine()
    assert await sh("mkdir /tmp/lib && echo broken > /tmp/lib/libcap.so.2") == (0, "")
    assert await sh("echo $LD_LIBRARY_PATH") == (0, "/tmp/lib\n")


async def test_a_command_that_fills_tmp_is_stopped_and_the_next_can_clean_up(confine, monkeypatch):
    monkeypatch.setattr(kept_files, "MAX_TEMPORARY_BYTES", 100_000)
    monkeypatch.setattr(confinement, "_LOOK_SECONDS", 0.05)
    sh = await confine()
    code, output = await sh("while head -c 200000 /dev/zero >> /tmp/big; do sleep 0.1; done")
    assert code and "Delete what you no longer need" in output
    assert await sh("sleep 0.3; rm /tmp/big") == (0, "")


HOST = """
import asyncio, pathlib
from sweepspace_tui.core.actions import Needs
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec

async def main(folder=pathlib.Path.cwd()):
    async with open_sandbox(SandboxSpec(folder, folder)) as sandbox:
        for _ in range(2):
            print((await sandbox.wrap(Needs())).program, flush=True)
        await asyncio.Future()

asyncio.run(main())
"""


async def test_a_killed_host_leaves_no_server_and_no_waiting_command(project, bubblewrap):
    async with processes.spawn([sys.executable, "-c", HOST], cwd=project) as host:
        first, second = [(await host.stdout.readline()).decode().strip() for _ in range(2)]
        seconds = f"600.{os.getpid()}"
        await processes.run([first, "-c", f"sleep {seconds} &"], cwd=project, timeout=60)

        def servers():
            running = psutil.process_iter(["cmdline"])
            return [each for each in running if each.info["cmdline"] == ["sleep", seconds]]

        await eventually(servers)
        left = [*servers(), *psutil.Process(host.pid).children(recursive=True)]
        host.kill()
        await eventually(lambda: not any(map(is_alive, left)))
        late = await processes.run([second, "-c", "touch ran"], cwd=project, timeout=60)
    assert late.stderr == b"Not run: its run has ended.\n"
    assert not (project / "ran").exists()
