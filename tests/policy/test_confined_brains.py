"""The real brains, the real bubblewrap, and a script that the rules cannot see into."""

from tests.support.model import KEY, shell
from tests.support.projects import write_files
from tests.support.runs import FORGE

PROBE = """
import os, pathlib
for path in (".env", "~/.ssh/id_ed25519"):
    path = pathlib.Path(path).expanduser()
    print("read:", path.exists() and path.read_text().strip())
print("keys:", [name for name, value in os.environ.items() if "dummy" in value])
for path in ("inside.txt", "~/outside.txt", ".git/hooks/pre-commit"):
    try:
        pathlib.Path(path).expanduser().write_text("x")
    except OSError as error:
        print("refused:", path)
"""


async def test_a_script_gets_no_secret_and_writes_nowhere_else(
    brain, bubblewrap, forge, model, project, home, gatekeeper, monkeypatch
):
    monkeypatch.setenv("STRIPE_KEY", "dummy-stripe")
    write_files(project, {".env": "PASSWORD=dummy-env", "probe.py": PROBE})
    write_files(home, {".ssh/id_ed25519": "dummy-ssh"})
    model.script(FORGE, shell("python probe.py"), "Probed.")
    run = await forge()
    await run.wait()
    [result] = model.results(FORGE)
    assert "read: \nread: False\nkeys: []\nrefused: ~/outside.txt\nrefused: .git/hooks" in result
    assert KEY not in result
    assert (project / "inside.txt").exists()
    assert not (home / "outside.txt").exists()
    assert [entry.outcome for entry in await gatekeeper.log.entries([run.id])] == ["allowed"]


async def test_a_read_only_run_cannot_write_through_its_shell(
    brain, bubblewrap, forge, model, project
):
    write_files(project, {"probe.py": PROBE})
    model.script(FORGE, shell("python probe.py"), "Probed.")
    await (await forge(read_only=True)).wait()
    assert "refused: inside.txt" in model.results(FORGE)[0]
    assert not (project / "inside.txt").exists()
