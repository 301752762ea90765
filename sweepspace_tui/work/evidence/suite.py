"""Finds the test commands of a commit that is checked out, installs, and runs them."""

import asyncio
import json
import os
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sweepspace_tui.checks.commands import split_folder
from sweepspace_tui.checks.results import trimmed
from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.small_files import read_small_or_empty
from sweepspace_tui.core.text import count, visible, without_escapes
from sweepspace_tui.git.command import Git
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sandbox.base import CommandResult, Sandbox
from sweepspace_tui.system.removal import remove_tree
from sweepspace_tui.work.crew import recipes, workspace_packages
from sweepspace_tui.work.crew.kept_installs import KeptInstalls
from sweepspace_tui.work.evidence import reports
from sweepspace_tui.work.evidence.reports import Outcome
from sweepspace_tui.work.evidence.results import SuiteResult
from sweepspace_tui.work.evidence.table import Convention, Runner, table

COMMAND_SECONDS = 900
LOG_CHARACTERS = 6000
QUOTED_FAILURES = 5

_REPORTS = ".sweep-reports"
# A root script that only starts the same script in each package of the workspace.
_FANS_OUT = re.compile(
    r"(?=.* (-r|--recursive|--workspaces|-ws|workspaces)\b|turbo |lerna )"
    r"(pnpm|npm|yarn|turbo|lerna)( [\w=-]+)* test( -[\w=-]+)*"
)
# An editable install is a line in a .pth file, or a mapping in a module that such a file imports.
_IMPORT_PATHS = """
import os, sys
finders = [it for name, it in list(sys.modules.items()) if name.startswith("__editable__")]
packages = [path for it in finders for path in getattr(it, "MAPPING", {}).values()]
print(*sys.path, *map(os.path.dirname, packages), sep="\\n")
"""


@dataclass(frozen=True)
class SuiteCommand:
    line: str
    runner: Runner | None
    folder: str = ""
    """Where it runs. It ends in a slash, or is empty for the top."""

    @property
    def shown(self) -> str:
        return f"(cd {shlex.quote(self.folder)} && {self.line})" if self.folder else self.line


def conventions_for(names: Sequence[str]) -> list[Convention]:
    """The rows whose file is among a commit's `names`."""
    return [row for row in table().convention if any(map(row.file.fullmatch, names))]


class Suite:
    def __init__(self, git: Git, root: Path, path: str) -> None:
        """`git` is for the folder with the commit, and `root` is the user's checkout."""
        self._root = root
        self._python_path: list[str] = []
        self._git, self._folder, self._path = git, git.folder, path
        self._scripts: dict[str, str] = {}
        self._rows: list[Convention] = []
        self._configured: Sequence[str] = ()
        self._packages: list[str] = []
        self._recipes: list[recipes.Recipe] = []
        self._builds: list[str] = []
        self.commands: list[SuiteCommand] = []

    async def find(self, configured: Sequence[str], rows: list[Convention]) -> bool:
        """Reads the folder, and runs none of its code. Returns whether there may be tests."""
        self._packages = await workspace_packages.package_folders(self._git)
        self._scripts = await asyncio.to_thread(self._test_scripts, self._packages)
        self._configured = configured
        self._rows = [] if configured else [it for it in rows if self._scripts or not it.scripts]
        self._recipes = await asyncio.to_thread(recipes.recipes_for, self._folder, self._path)
        for recipe in self._recipes:
            built = await workspace_packages.built_packages(self._git) if recipe.run else []
            self._builds += [
                f"cd {shlex.quote(f'./{it.folder}')} && {recipe.run} build" for it in built
            ]
        return bool(configured or self._rows)

    @property
    def likely(self) -> list[str]:
        """What would run, as far as that is known before the install."""
        rows = {row.ecosystem: _filled(row.command) for row in reversed(self._rows)}
        installs = [recipe.install for recipe in self._recipes]
        installs += [it.again for it in self._recipes if it.again not in it.install]
        return [*installs, *self._builds, *self._configured, *rows.values()]

    async def install(
        self, sandbox: Sandbox, kept: KeptInstalls, commit: str
    ) -> SuiteResult | None:
        """Installs, and settles the commands. Returns a result only if that fails."""
        run = partial(self._run, sandbox)
        for recipe in self._recipes:
            done = await kept.install(
                recipe, run, commit, self._packages, self._path, untouched=True
            )
            if done.code != 0:
                return await self._failed(recipe.install, done)
        if failure := await self._install(sandbox, self._builds):
            return failure
        for folder, line in map(split_folder, self._configured):
            script = self._scripts.get(folder) if _starts_script(line) else None
            self.commands.append(SuiteCommand(line, table().runner_of(script or line), folder))
        chosen: dict[str, Convention] = {}
        for row in self._rows:
            if row.ecosystem not in chosen and (
                not row.condition or (await self._run(sandbox, _filled(row.condition))).code == 0
            ):
                chosen[row.ecosystem] = row
                self.commands += self._commands_of(row)
        own = await asyncio.to_thread((self._folder / ".venv").is_dir)
        if not own and any(it.runner and it.runner.python for it in self.commands):
            found = await self._run(sandbox, shlex.join([recipes.PYTHON, "-c", _IMPORT_PATHS]))
            self._python_path = await asyncio.to_thread(self._moved_here, found.output)
        return await self._install(sandbox, [row.install for row in chosen.values() if row.install])

    async def run(self, sandbox: Sandbox) -> SuiteResult:
        result = SuiteResult(command="; ".join(it.shown for it in self.commands))
        for command in self.commands:
            await asyncio.to_thread(self._clear_reports, command)
            done = await self._run(sandbox, self._script(command))
            await asyncio.to_thread(self._add, result, command, done)
            if done.code is None:
                result.stopped, result.timed_out = _too_slow(command.shown), True
                break
        result.log = trimmed(result.log, 2 * LOG_CHARACTERS)
        return result

    def _moved_here(self, listed: str) -> list[str]:
        """This folder's counterpart of each listed folder that lies in the user's checkout."""
        if self._folder.is_relative_to(self._root):
            return []
        theirs = (Path(line) for line in listed.splitlines())
        inner = (it.relative_to(self._root) for it in theirs if it.is_relative_to(self._root))
        return [str(self._folder / it) for it in inner if (self._folder / it).is_dir()]

    def _test_scripts(self, packages: list[str]) -> dict[str, str]:
        scripts = {}
        for folder in ("", *(f"{it}/" for it in packages if it)):
            manifest = recipes.read_manifest(self._folder / folder / "package.json", json.loads)
            script = recipes.table_at(manifest, "scripts").get("test")
            if isinstance(script, str) and script and "no test specified" not in script:
                scripts[folder] = script
        return scripts

    def _commands_of(self, row: Convention) -> list[SuiteCommand]:
        line = _filled(row.command)
        if not row.scripts:
            return [SuiteCommand(line, table().runner_of(line))]
        scripts, top = dict(self._scripts), self._scripts.get("")
        if top and len(scripts) > 1 and _FANS_OUT.fullmatch(top):
            del scripts[""]
        elif top:
            scripts = {"": top}
        return [SuiteCommand(line, table().runner_of(it), folder) for folder, it in scripts.items()]

    async def _install(self, sandbox: Sandbox, lines: list[str]) -> SuiteResult | None:
        for line in lines:
            if (done := await self._run(sandbox, line)).code != 0:
                return await self._failed(line, done)
        return None

    async def _failed(self, line: str, done: CommandResult) -> SuiteResult:
        why = f"`{line}` failed." if done.code else _too_slow(line)
        log = await asyncio.to_thread(self._readable, f"$ {line}\n{done.output}")
        return SuiteResult(stopped=f"The install did not work: {why}", log=log)

    async def _run(self, sandbox: Sandbox, line: str) -> CommandResult:
        script = (
            f"export CI=true NO_COLOR=1\nsweep_step() {{ :\n{line}\n}}\nsweep_step </dev/null\n"
        )
        # The folder's repository is a throwaway, and installs such as Husky's write its config.
        needs = Needs(git_settings=True)
        return await sandbox.run(
            script, needs, cwd=self._folder, timeout=COMMAND_SECONDS, keep=reports.MAX_BYTES // 2
        )

    def _script(self, command: SuiteCommand) -> str:
        lines, line = [f"cd {shlex.quote(f'./{command.folder}')} || return"], command.line
        if runner := command.runner:
            out = (self._folder / _REPORTS).as_posix()
            if runner.python and self._python_path:
                ours = shlex.quote(os.pathsep.join(self._python_path))
                lines.append(f'export PYTHONPATH={ours}"${{PYTHONPATH:+{os.pathsep}$PYTHONPATH}}"')
            for name, value in runner.variables.items():
                own = shlex.quote(value.replace("{out}", out))
                lines.append(f'export {name}="${{{name}:+${name} }}"{own}')
            options = [word.replace("{out}", out) for word in runner.options.split()]
            # npm alone keeps the options for itself.
            joint = ["--"] if options and line.startswith("npm ") else []
            line = f"{line} {shlex.join([*joint, *options])}"
        return "\n".join([*lines, line])

    def _reports(self, runner: Runner) -> list[Path]:
        top = self._folder.resolve()
        found = self._folder.glob(runner.reports or f"{_REPORTS}/*")
        return sorted(it for it in found if it.resolve().is_relative_to(top))

    def _clear_reports(self, command: SuiteCommand) -> None:
        remove_tree(self._folder / _REPORTS)
        (self._folder / _REPORTS).mkdir()
        for file in self._reports(command.runner) if command.runner else ():
            remove_tree(file)

    def _add(self, result: SuiteResult, command: SuiteCommand, done: CommandResult) -> None:
        runner, output = command.runner, without_escapes(done.output)
        cases: list[reports.Case] = []
        if runner and self._too_large(runner, done.output):
            # A part of a report would show tests as deleted, or as crashed.
            runner, result.too_large = None, True
        if runner:
            files = (read_small_or_empty(it, reports.MAX_BYTES) for it in self._reports(runner))
            cases, output = reports.read(runner, files, output)
        for name, outcome, _ in cases:
            name = command.folder + visible(self._relative(name, command.folder))
            result.tests[name] = max(outcome, result.tests.get(name, outcome))
        failed = [f"{name}\n{said}" for name, it, said in cases if it is Outcome.FAILED]
        result.by_exit_code |= not runner
        if not runner and done.code == 0:
            result.tests[command.shown] = Outcome.PASSED
        elif not _explained(done.code, runner, bool(failed)):
            result.tests[command.shown] = Outcome.BROKEN
        if failed or done.code != 0:
            share = LOG_CHARACTERS // QUOTED_FAILURES
            quoted = [trimmed(it, share) for it in failed[:QUOTED_FAILURES]]
            parts = [f"$ {command.shown}", *quoted, trimmed(output, LOG_CHARACTERS)]
            result.log += self._readable("\n\n".join(parts)) + "\n\n"

    def _too_large(self, runner: Runner, output: str) -> bool:
        if runner.format in reports.IN_OUTPUT:
            return len(output.encode(errors="replace")) > reports.MAX_BYTES
        files = filter(Path.is_file, self._reports(runner))
        return any(it.stat().st_size > reports.MAX_BYTES for it in files)

    def _readable(self, text: str) -> str:
        text = trimmed(text, 2 * LOG_CHARACTERS)
        return mask(visible(self._relative(without_escapes(text))))

    def _relative(self, text: str, inner: str = "") -> str:
        """Without this folder's path, so that Forge looks in its own."""
        top = self._folder / inner
        for start in (posixpath.join(top.as_posix(), ""), f"{top}\\"):
            text = text.replace(start, "")
        return text


def _explained(code: int | None, runner: Runner | None, tests_failed: bool) -> bool:
    """Whether the runner's report accounts for its exit code."""
    if not runner:
        return code == 0
    return code in (0, runner.no_tests) or (tests_failed and runner.failure in (None, code))


def _starts_script(line: str) -> bool:
    return bool(re.fullmatch(r"(npm|pnpm|yarn)( run)? test|bun run test", line))


def _filled(line: str) -> str:
    return line.replace("{python}", recipes.PYTHON)


def _too_slow(line: str) -> str:
    return f"`{line}` was ended after {count(COMMAND_SECONDS // 60, 'minute')}."
