"""Random files of every kind that a project has, and random commands that mistreat them."""

import os
import shlex

from tests.support.projects import git, write_files
from tests.support.trees import tree_of

IGNORED = "build/\nlib/\n*.log\n*.sqlite3\n.env\nnode_modules/\n"
TRACKED = ["src/a.py", "src/deep/b.py", "docs/guide me.md", "run.sh", "-dash", "caf\udce9.txt"]
UNTRACKED = [
    "notes.txt", "draft/é.md", "draft/new\nline", "dev.sqlite3", "logs/x.log", "build/by_hand.py",
    "web/lib/money.js", "node_modules/left/fix.js", ".venv/mine.py", "src/__pycache__/todo",
]  # fmt: skip
SECRETS = [".env", "api/.env", "api/id_rsa"]
MODES = [0o600, 0o640, 0o644, 0o664, 0o444, 0o700, 0o755]
COMMANDS = [
    "rm -f {file}", "rm -rf {folder}", "mv {file} {new}", "mv -f {file} {other}",
    "mv {folder} {new}", "cp -f {file} {other}", "cp -a {folder} {new} && rm -rf {folder}",
    "chmod {mode} {file}", "chmod 7{mode_of_others} {folder}", "chmod -R go-rwx {folder}",
    "echo {word} > {file}", "echo {word} >> {file}", ": > {file}", "echo {word} > {new}",
    "sed -i 1s/^/{word}/ {file}", "truncate -s 3 {file}", "ln -sfn {word} {file}",
    "ln -f {file} {other}", "mkdir -p {new}/empty", "mv {file} /tmp/{word}",
    "mv {folder} /tmp/{word}", "rm -f {file}; mkdir {file}; echo x > {file}/inside",
    "rm -rf {folder}; echo x > {folder}", "mv {folder} {new} && ln -s {new} {folder}",
    "find {folder} -type f -delete", "gzip -f {file}",
    "python3 -c 'import shutil, sys; shutil.rmtree(sys.argv[1], True)' {folder}",
    """python3 -c 'import sys; open(sys.argv[1], "r+").write("{word}")' {file}""",
    "git clean -fdx {folder}", "git clean -fd", "git checkout -- .", "git stash -u",
    "git rm -rf {folder}", "git mv {file} {new}",
]  # fmt: skip


def _fill(folder, names, random):
    for name in names:
        text = f"TOKEN=sk-{random.randbytes(12).hex()}\n".encode()
        write_files(folder, {name: text if name in SECRETS else random.randbytes(40) + b"\r\n"})
        (folder / name).chmod(random.choice(MODES))


def add_tracked_files(project, random):
    write_files(project, {".gitignore": IGNORED})
    _fill(project, TRACKED, random)
    (project / "tracked-link").symlink_to("src/a.py")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Fill the shop")


def add_untracked_files(folder, random):
    _fill(folder, UNTRACKED + SECRETS, random)
    (folder / "draft" / "up").symlink_to("../src")
    (folder / "dangling").symlink_to("nowhere")
    os.link(folder / "notes.txt", folder / "draft" / "twin")
    (folder / "empty").mkdir()
    for name in ("empty", "draft", "build"):
        (folder / name).chmod(random.choice([0o700, 0o750, 0o775]))


def random_command(folder, random, commands=COMMANDS):
    """A command over what `folder` holds now. Links can make it fail, as they can a real one."""
    tree = sorted(tree_of(folder).items())
    files = [name for name, (mode, _) in tree if mode[0] != "d"] or ["missing"]
    folders = [name for name, (mode, _) in tree if mode[0] == "d"] or ["missing"]
    word = random.randbytes(3).hex()
    return random.choice(commands).format(
        file=_quoted(random.choice(files)),
        other=_quoted(random.choice(files)),
        folder=_quoted(random.choice(folders)),
        new=_quoted(f"{random.choice(['.', *folders])}/{word}"),
        mode=f"{random.choice(MODES):o}",
        mode_of_others=random.choice(["00", "50", "77"]),
        word=word,
    )


def _quoted(name):
    if name.isprintable():
        return shlex.quote(f"./{name}")
    return "$'./" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(name)) + "'"
