"""One run of the checks by hand, outside any host."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sweepspace_tui.checks import offer
from sweepspace_tui.checks.check_copies import CheckCopies
from sweepspace_tui.checks.check_copy import InstallFailed
from sweepspace_tui.checks.commands import steps_for, steps_for_folder
from sweepspace_tui.checks.config import FILE_NAME, SweepConfig
from sweepspace_tui.checks.installing import install_commands
from sweepspace_tui.checks.results import CheckResult, Report
from sweepspace_tui.checks.run_checks import apply_rewrites
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice, Progress
from sweepspace_tui.installs import Installs
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.policy.ruled_caller import RuledCaller
from sweepspace_tui.sandbox.files import FolderScanner
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system import paths


@dataclass(frozen=True)
class ManualRun:
    install: Sequence[CheckResult]
    """Empty if it came from the cache."""
    report: Report
    written: bool = False


async def try_checks(
    root: Path,
    config: SweepConfig,
    target: Path,
    say: Callable[[str], None],
    *,
    write: bool,
    docker: bool,
) -> ManualRun:
    if not await asyncio.to_thread(target.exists):
        raise UserError(f"{target} does not exist.")
    if not target.is_relative_to(root):
        raise UserError(f"{target} is outside the project, {root}.")
    if not config.check:
        raise UserError(f"{FILE_NAME} names no check. List commands under `sandbox`, `check`.")
    name, files = target.relative_to(root).as_posix(), await FolderScanner(root).scan()
    watched = [each for each in files if name in (".", each) or each.startswith(f"{name}/")]
    if not watched:
        raise UserError(f"{name} is not in the copy, which has no ignored, secret or huge files.")
    steps = steps_for(config.check, [name], whole_project=True)
    if name not in files:
        steps = steps_for_folder(config.check, name)

    events = Events()
    events.subscribe(Notice, lambda notice: say(notice.text))
    events.subscribe(Progress, lambda work: None if work.finished else say(f"{work.label}..."))
    settings = SettingsFile(paths.settings_file(), events)
    await settings.reload()
    copies = CheckCopies(
        root,
        events,
        _agree,
        Installs(events).path,
        lambda: docker and settings.current.checks.docker,
        partial(RuledCaller, Rulebook(root, paths.app_dir()), "checks"),
    )
    try:
        async with copies.lease(install_commands(config), files) as copy:
            results, rewrites = await copy.check(files, steps, watched)
    except InstallFailed as failure:
        return ManualRun(failure.results, Report(unchecked=await _advice(root, config)))
    finally:
        await copies.close()
    if write:
        rewrites = await asyncio.to_thread(apply_rewrites, root, rewrites)
    report = Report(results, rewrites, where=copy.environment.where)
    return ManualRun(copy.installed_now, report, write)


async def _agree(title: str, text: str, detail: str) -> bool:
    return True


async def _advice(root: Path, config: SweepConfig) -> str:
    if config.sandbox:
        return "The install failed, so no check ran."
    advice = f"{FILE_NAME} has no `sandbox` section, and Trunk, the default, cannot be had."
    section = await asyncio.to_thread(offer.proposed_section, root)
    if section:
        return f"{advice} To use the project's own linters, add:\n\n{section}"
    example = "sandbox:\n  check:\n    - YOUR_LINTER {file_path}"
    return f"{advice} Name your own commands there, as in:\n\n{example}"
