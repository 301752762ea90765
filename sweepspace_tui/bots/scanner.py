"""Finds the bots' files, and reads those that have changed. It blocks."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from sweepspace_tui.bots import files
from sweepspace_tui.bots.bot import Bot, Home
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.rules.written import slug
from sweepspace_tui.system.paths import bots_dir

FOLDER = ".sweepspace/bots"
MOST_BOTS = 200
_TAKEN_TITLES = (*files.TAKEN_NAMES, "you")


class BotScanner:
    def __init__(self, root: Path) -> None:
        self.folders: dict[Home, Path] = {"personal": bots_dir(), "project": root / FOLDER}
        self._read: dict[Path, tuple[object, Bot]] = {}

    def link_problem(self, path: Path, home: Home) -> FileProblem | None:
        """Outside that folder, a bot could change its own file without a card."""
        if home == "project" and path.resolve().parent != self.folders[home]:
            return FileProblem(path, None, f"it is reached by a link that leads out of {FOLDER}.")
        return None

    def scan(self) -> dict[str, Bot]:
        found: dict[str, Bot] = {}
        earlier, self._read = self._read, {}
        for home, folder in self.folders.items():
            for path in sorted(folder.glob("[!.]*.[mM][dD]"))[:MOST_BOTS]:
                if slug(path.stem) in ("", "readme") or not path.is_file():
                    continue
                status = path.stat()
                stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
                if problem := self.link_problem(path, home):
                    bot = Bot(slug(path.stem), home, path, problem=problem)
                elif path in earlier and earlier[path][0] == stamp:
                    bot = earlier[path][1]
                else:
                    bot = files.read(path, home)
                self._read[path] = stamp, bot
                hidden = found.get(bot.name)
                found[bot.name] = replace(bot, hides=hidden.path) if hidden else bot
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
