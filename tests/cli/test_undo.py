import json

from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.store.database import Database
from sweepspace_tui.system.paths import private_dir, project_dir
from tests.support.projects import write_files
from tests.support.turns import turn


async def test_list_show_restore_and_take_back(sweepspace, project):
    state = private_dir(project_dir(project))
    database = await Database.open(state / "project.db", "project")
    async with turn(Checkpoints(project, state / "checkpoints", database), project) as write:
        await write("shop/coupons.py", "bot\n")
        await write("new.txt", "bot\n")
        write_files(project, {"users.txt": "user\n"})
    await database.close()
    write_files(project, {"shop/coupons.py": "user\n"})

    [listed] = sweepspace.json(project, "undo")
    assert (listed["id"], listed["title"], listed["files"]) == (1, "Fix the coupon.", 3)
    assert "[ ]  added     users.txt" in sweepspace.run(project, "undo", "1", "--show").stdout

    clashed = sweepspace.run(project, "undo", "1", "--json", status=1)
    assert "shop/coupons.py: another edit touches the same lines. --overwrite" in clashed.stderr
    outcome = json.loads(clashed.stdout)
    assert (outcome["restored"], outcome["left"]) == (["new.txt"], ["users.txt"])

    forced = sweepspace.json(project / "shop", "undo", "1", "coupons.py", "--overwrite")
    assert "SPRING" in (project / "shop" / "coupons.py").read_text()
    sweepspace.run(project, "undo", str(forced["checkpoint"]))
    assert (project / "shop" / "coupons.py").read_text() == "user\n"
    assert "no checkpoint 99" in sweepspace.run(project, "undo", "99", status=1).stderr
