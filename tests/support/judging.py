"""A project with secrets and neighbours, and a short way to judge an action in it."""

import contextlib
import dataclasses

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.rules import Scope
from tests.support.projects import write_files

FILES = (
    "shop/README.md", "shop/src/app.py", "shop/build/app.o", "shop/.env", "shop/.env.example",
    "shop/.git/HEAD", "shop/.git/hooks/pre-push.sample", "other/notes.txt", "app/tools/node",
)  # fmt: skip


class Court:
    def __init__(self, base):
        write_files(base, dict.fromkeys(FILES, "") | {"shop/.gitignore": ".env\n"})
        self.base, self.root, self.app = base, base / "shop", base / "app"
        with contextlib.suppress(OSError):
            (self.root / "out-link").symlink_to(base / "other", target_is_directory=True)
        self.rulebook = Rulebook(self.root, self.app)

    def judge(self, intent, text, remembered=(), **given):
        # An action's `shell` is a language, and a scope's is whether it has one.
        language = given.pop("shell") if isinstance(given.get("shell"), str) else "bash"
        scoped = {f.name: given.pop(f.name) for f in dataclasses.fields(Scope) if f.name in given}
        scope = Scope(**{"bot": "forge", "folder": self.root} | scoped)
        action = Action(Intent(intent), str(text), shell=language, **given)
        decision = self.rulebook.judge_blocking(action, scope, frozenset(remembered))
        assert decision.rule != "Could not be judged", text
        return decision

    def shell(self, text, remembered=(), **given):
        return self.judge("shell", text, remembered, **given)

    def file(self, text, remembered=(), **given):
        return self.judge("file", text, remembered, **given)

    def write_rules(self, user=None, project=None):
        for path, text in ((self.rulebook.user_file, user), (self.rulebook.project_file, project)):
            if text is not None:
                # A new file each time, as two writes can fall within one tick of the clock.
                write_files(path.parent, {"next": text})
                (path.parent / "next").replace(path)


@pytest.fixture
def court(tmp_path):
    return Court(tmp_path.resolve())


@pytest.fixture(scope="session")
def plain_court(tmp_path_factory):
    """Shared, so it must stay without rules."""
    return Court(tmp_path_factory.mktemp("court").resolve())
