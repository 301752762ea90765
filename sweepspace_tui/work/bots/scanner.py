"""Finds the bots' files, and reads those that have changed. It blocks."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.rules.written import slug
from sweepspace_tui.store.file_cache import FileCache
from sweepspace_tui.system.paths import bots_dir
from sweepspace_tui.work.bots import files
from sweepspace_tui.work.bots.bot import Bot, Home

FOLDER = ".sweepspace/bots"
MOST_BOTS = 200
_TAKEN_TITLES = (*files.TAKEN_NAMES, "you")


class BotScanner:
    def __init__(self, root: Path) -> None:
        self.folders: dict[Home, Path] = {"personal": bots_dir(), "project": root / FOLDER}
        self._cache = FileCache[Bot]()

    def link_problem(self, path: Path, home: Home) -> FileProblem | None:
        """Refuses a link out of the folder: a bot could change that file without a card."""
        if home == "project" and path.resolve().parent != self.folders[home]:
            return FileProblem(path, None, f"it is reached by a link that leads out of {FOLDER}.")
        return None

    def scan(self) -> dict[str, Bot]:
        found: dict[str, Bot] = {}
        seen: set[Path] = set()
        for home, folder in self.folders.items():
            for path in sorted(folder.glob("[!.]*.[mM][dD]"))[:MOST_BOTS]:
                if slug(path.stem) in ("", "readme") or not path.is_file():
                    continue
                seen.add(path)
                if problem := self.link_problem(path, home):
                    bot = Bot(slug(path.stem), home, path, problem=problem)
                else:
                    bot = self._cache.get(path, partial(files.read, home=home))
                hidden = found.get(bot.name)
                found[bot.name] = replace(bot, hides=hidden.path) if hidden else bot
        self._cache.keep_only(seen)
        return _with_shared_titles_marked(dict(sorted(found.items())))


def _with_shared_titles_marked(bots: dict[str, Bot]) -> dict[str, Bot]:
    """Of bots with one title, only the one whose file has that name keeps it as it is."""
    titles = {name: slug(bot.written_title) for name, bot in bots.items()}
    uses = Counter([*titles.values(), *bots])
    return {
        name: replace(bots[name], shares_title=True)
        if title in _TAKEN_TITLES or (title != name and uses[title] > 1)
        else bots[name]
        for name, title in titles.items()
    }
