"""`sweepspace bot`, with a real host and each real brain."""

import json

import psutil

from tests.support.model import Call, Fail, Hold, Reply, read, shell, write
from tests.support.projects import until, write_files

DOCTOR = "You are CI Doctor"


def state(sweepspace, project):
    return sweepspace.json(project, "bot", "list")[0]["state"]


def card(sweepspace, project):
    return until(lambda: sweepspace.json(project, "asks", "list"))[0]


def test_a_job_has_a_card_a_whisper_a_crash_and_a_budget_stop(sweepspace, project, model, brain):
    write_files(project.parent, {"notes.txt": "Coupons are worth 10.\n"})
    hired = sweepspace.json(project, "bot", "hire", "ci-doctor")
    assert (hired["scope"], hired["path"]) == ("project", ".sweepspace/bots/ci-doctor.md")
    slow = "echo once >> ran.txt; sleep 300"
    model.script(DOCTOR, read(project.parent / "notes.txt"), shell(slow))
    sweepspace.run(project, "bot", "run", "ci-doctor", "Mend the coupon.")
    asked = card(sweepspace, project)
    assert (asked["who"], state(sweepspace, project)) == ("CI Doctor", "asking")
    assert sweepspace.json(project, "bot", "run", "CI Doctor", "Round down.")["steered"]
    sweepspace.run(project, "asks", "answer", asked["id"], "once")
    until((project / "ran.txt").exists)
    assert "worth 10" in model.results()[0]
    assert "Round down." in model.turns()[-1]

    psutil.Process(sweepspace.json(project, "status")["pid"]).kill()
    until(lambda: not sweepspace.json(project, "status")["running"])
    [bot] = sweepspace.json(project, "bot", "list")
    assert (bot["state"], "Sweepspace closed" in bot["problem"]) == ("paused", True)

    file = project / hired["path"]
    file.write_text(file.read_text().replace("where:", "budget: {run_tokens: 5000}\nwhere:"))
    refusal = sweepspace.run(project, "bot", "continue", "ci-doctor", status=1)
    assert "sweepspace trust" in refusal.stderr
    sweepspace.run(project, "trust")
    model.script(DOCTOR, Reply(calls=[write("fix.py", "10\n")], input_tokens=6000), "All mended.")
    capped = sweepspace.run(project, "bot", "continue", "ci-doctor", "--wait", status=1)
    assert "tokens" in capped.stderr
    assert "sweepspace asks list" in capped.stderr
    assert "may or may not have taken effect" in model.turns()[-1]
    assert "Mend the coupon." in model.turns()[-1]

    assert (
        sweepspace.run(project, "bot", "continue", "ci-doctor", "--wait").stdout == "All mended.\n"
    )
    assert (project / "ran.txt").read_text().split() == ["once"]
    log = sweepspace.json(project, "bot", "log", "ci-doctor")
    assert [(it["intent"], it["do"]) for it in log] == [
        ("file", "ask"),
        ("shell", "allow"),
        ("file", "allow"),
    ]
    assert (
        "nothing to continue"
        in sweepspace.run(project, "bot", "continue", "ci-doctor", status=1).stderr
    )


def test_a_files_limits_hold_and_the_conversation_outlasts_its_brain(
    sweepspace, project, model, claude, opencode_catalog, home, monkeypatch
):
    model.serve_claude(monkeypatch)
    free = model.opencode_config()
    del free["model"], free["enabled_providers"]
    free["provider"]["opencode"] = {"options": {"baseURL": f"{model.url}/v1"}}
    write_files(home, {".config/opencode/opencode.json": json.dumps(free)})

    def run(settings, *steps, arguments=("--wait",), status=0):
        write_files(home, {"app/bots/ann.md": f"---\n{settings}\n---\nYou help."})
        model.script("You are ann", *steps)
        return sweepspace.run(project, "bot", "run", "ann", "Go on.", *arguments, status=status)

    assert "ann.md, line 2" in run("where: mars", status=1).stderr
    assert "ann.md, line 2" in sweepspace.run(project, "bot", "list").stderr
    post = Call("post_to_team", text="The word is quince.")
    run("tools: [files]", shell("touch a"), post, "Posted.")
    assert "Each shell command" not in model.turns()[0]
    run("where: read-only", write("b", "b"), "Could not.")
    assert [it["do"] for it in sweepspace.json(project, "bot", "log", "ann")] == ["block"]
    assert not (project / "a").exists() and not (project / "b").exists()
    assert "quince" in sweepspace.run(project, "chat", "log").stdout

    started = run("where: own-computer", read("README.md"), arguments=())
    assert "works on this PC, and asks" in started.stderr
    assert card(sweepspace, project)["text"] == "README.md"
    assert sweepspace.json(project, "bot", "stop", "ann")["state"] == "paused"

    answer = Hold("On the second model.")
    run("brain: opencode", Fail(429, kind="FreeUsageLimitError"), answer, arguments=())
    sweepspace.run(project, "asks", "answer", card(sweepspace, project)["id"], "once")
    until(answer.reached.is_set)
    answer.release()
    until(lambda: state(sweepspace, project) == "idle")
    busy, second = model.turns()[-2:]
    assert busy.model != second.model
    assert "quince" in second


def test_bots_with_one_title_are_told_apart(sweepspace, project, model, claude, home, monkeypatch):
    model.serve_claude(monkeypatch)
    titles = {"ann": "Helper", "bob": "helper", "cy": "Forge", "di": "You", "ed": "Ann"}
    files = {f"{name}.md": f"---\nname: {it}\n---\nBe {name}." for name, it in titles.items()}
    write_files(home / "app/bots", files)
    write_files(project.parent, {"notes.txt": "Coupons are worth 10.\n"})
    busy = Hold("Done.")
    model.script("Be bob.", busy)
    model.script("Be ann.", read(project.parent / "notes.txt"), "Read.")
    for name in ("bob", "ann"):
        sweepspace.run(project, "bot", "run", name, "Go on.")
    assert card(sweepspace, project)["who"] == "Helper (ann)"
    until(busy.reached.is_set)
    assert {it["title"]: it["state"] for it in sweepspace.json(project, "bot", "list")} == {
        "Helper (ann)": "asking",
        "helper (bob)": "working",
        "Forge (cy)": "idle",
        "You (di)": "idle",
        "Ann (ed)": "idle",
    }
    assert "ann, bob" in sweepspace.run(project, "bot", "stop", "Helper", status=1).stderr

    # The card bears the title that Ann had, and Bob's next run takes that title.
    sweepspace.run(project, "bot", "stop", "bob")
    retitled = {"ann.md": "Be ann.", "bob.md": "---\nname: Helper (ann)\n---\nBe bob."}
    write_files(home / "app/bots", retitled)
    model.script("Be bob.", busy := Hold("Done."))
    sweepspace.run(project, "bot", "run", "bob", "Go on.")
    until(busy.reached.is_set)
    states = [it["state"] for it in sweepspace.json(project, "bot", "list")]
    assert states[:2] == ["asking", "working"]
