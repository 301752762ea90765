import os
import subprocess
import sys
from pathlib import Path

import pytest

from sweepspace_tui.agents import entries
from sweepspace_tui.agents.catalog import load_catalog
from sweepspace_tui.sandbox.containers.inventory import LABEL
from sweepspace_tui.system import paths
from tests.support.projects import write_files
from tests.support.sealing import needs, posix_only


def test_paths_names_the_files_that_a_host_really_uses(sweepspace, project, home):
    sweepspace.run(project, "task", "add", "One")
    places = sweepspace.json(project / "shop", "paths")
    assert places["project"] == str(project)
    assert (Path(places["data"]) / "project.db").exists()
    assert Path(places["log"]).exists()
    assert sweepspace.run(project, "paths", "Rules").stdout == f"{paths.app_dir() / 'rules.yaml'}\n"
    assert "settings" in sweepspace.run(project, "paths", "setings", status=1).stderr
    assert "project" not in sweepspace.json(home, "paths")


@posix_only
def test_bash_completes_commands_and_their_options(tmp_path):
    script = """eval "$(sweepspace completion bash)"
        for COMP_LINE in 'sweepspace ta' 'sweepspace task mer' 'sweepspace pane read --scr'; do
            COMP_POINT=${#COMP_LINE}; _python_argcomplete sweepspace; echo "${COMPREPLY[@]}"
        done"""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    said = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert said.split() == [b"task", b"merge", b"--scrollback"]


# Zsh completes only at a prompt, so one zsh types at another. Ctrl+G prints the line's last word.
ZSH = r"""
zmodload zsh/zpty
zpty inner zsh -fi
zpty -w inner 'autoload -Uz compinit; compinit -uD; eval "$(sweepspace completion zsh)"'
zpty -w inner 'show() { print -r -- "<""<${(Q)${(z)BUFFER}[-1]}>"">"; BUFFER= }'
zpty -w inner 'zle -N show; bindkey -e; bindkey ^G show; PS1="rea""dy"'
zpty -r inner said '*ready*'
for line; do
    zpty -wn inner "$line"$'\t\C-g'
    zpty -r inner said '*<<*>>*'
    print -r -- ${${said##*<}%%>*}
done
"""
FISH = """
sweepspace completion fish | source
for line in $argv; complete -C $line | cut -f1; end
"""


@posix_only
@pytest.mark.parametrize(
    "argv", [["zsh", "-fc", ZSH, "zsh"], ["fish", "-c", FISH]], ids=["zsh", "fish"]
)
def test_zsh_and_fish_complete_commands_options_and_the_folder_to_open(tmp_path, argv):
    needs(argv[0], f"install {argv[0]}")
    (tmp_path / "my shop").mkdir()
    lines = ["sweepspace task mer", "sweepspace pane read --scr", "sweepspace my"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    said = subprocess.check_output(
        [*argv, *lines], cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
    )
    assert [line.rstrip("/") for line in said.splitlines()] == ["merge", "--scrollback", "my shop"]


def test_uninstall_waits_for_hosts_and_gives_agents_their_bytes_back(sweepspace, project, home):
    theirs = {".kimi-code/mcp.json": '{"mcpServers": {}}\r\n', ".kimi-code/config.toml": "# mine\n"}
    write_files(home, theirs)
    agents = load_catalog().agents
    for name in ("kimi", "gemini"):
        entries.add(name, agents[name])
    other = project.with_name("other")
    other.mkdir()
    for root in (project, other):
        sweepspace.run(root, "pane", "new")

    assert len(sweepspace.json(home, "uninstall", "--dry-run")["removed"]) == 2
    assert "stop --all" in sweepspace.run(home, "uninstall", status=1).stderr
    assert entries.are_present(agents["kimi"])
    assert sweepspace.run(home, "stop", "--all").stdout.count("Stopped") == 2

    assert str(paths.app_dir()) in sweepspace.run(home, "uninstall").stdout
    left = (file for file in home.glob(".[kg][ie]m*/**/*") if file.is_file())
    assert {f.relative_to(home).as_posix(): f.read_bytes().decode() for f in left} == theirs
    assert (paths.project_dir(project) / "project.db").exists()


def test_uninstall_takes_our_images_and_homes_only_when_asked(sweepspace, home, docker_engine):
    base = docker_engine.images()[-1]["Id"]
    for name in ("sweepspace-sandbox", "sweepspace-install/shop-12ab", "sweepspace-fan-site"):
        docker_engine.tag(base, name, "abc-123")
    docker_engine.create_volume("ours", labels={LABEL: ""})
    docker_engine.create_volume("theirs")

    def volumes():
        return {each["Name"] for each in docker_engine.volumes()["Volumes"]}

    assert "--homes" in sweepspace.run(home, "uninstall").stdout
    tags = [tag for image in docker_engine.images() for tag in image["RepoTags"] or ()]
    assert [tag for tag in tags if "sweepspace" in tag] == ["sweepspace-fan-site:abc-123"]
    assert volumes() >= {"ours", "theirs"}
    sweepspace.run(home, "uninstall", "--homes")
    assert volumes() == {"theirs"}
