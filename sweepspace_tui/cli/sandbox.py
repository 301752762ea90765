"""The `sweep-sandbox` command. It needs no host, and typing it is consent to run the checks."""

import argparse
import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui import __version__
from sweepspace_tui.cli import frame
from sweepspace_tui.cli.frame import argument, command, flag
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.core.text import count, one_line

if TYPE_CHECKING:
    from sweepspace_tui.checks.manual_run import ManualRun
    from sweepspace_tui.checks.results import CheckResult

CANNOT_RUN = 2


def main() -> int:
    frame.write_utf8()
    parser = argparse.ArgumentParser(
        prog="sweep-sandbox",
        description="Run the checks of sweep.yaml on a file or folder, in a copy of the project.",
        epilog="Exit status: 0 if they pass, 1 if not, 2 if they cannot run.",
    )
    frame.add_options(parser, _run)
    parser.add_argument("--version", action="version", version=f"sweep-sandbox {__version__}")
    arguments = parser.parse_args()
    if arguments.path is None and not arguments.dry_run:
        parser.error("name a file or folder. `.` is the current one")
    try:
        return _run(arguments) or 0
    except (UserError, OSError) as error:
        frame.warn(f"sweep-sandbox: {in_words(error)}")
        return CANNOT_RUN
    except KeyboardInterrupt:
        return 130


@command(
    argument("path", "PATH", nargs="?", help="a file or folder in the project"),
    flag("--write", "apply the formatters' changes"),
    flag("--dry-run", "print the commands, and run none"),
    flag("--no-docker", "use a scratch folder"),
)
def _run(arguments: frame.Arguments) -> int:
    from sweepspace_tui.checks.config import misspelt_keys, read_config

    root = frame.project()
    config = read_config(root)
    for slip in misspelt_keys(root):
        frame.warn(f"sweep-sandbox: {slip}")
    if arguments.dry_run:
        lists = {"install": config.install, "check": config.check}
        lines = [f"{name}: {command}" for name, commands in lists.items() for command in commands]
        frame.report(arguments, lists, "\n".join(lines))
        return 0

    from sweepspace_tui.checks.manual_run import try_checks
    from sweepspace_tui.checks.results import NOT_FOUND

    target = Path(os.path.realpath(arguments.path))
    run = asyncio.run(
        try_checks(
            root, config, target, frame.warn, write=arguments.write, docker=not arguments.no_docker
        )
    )
    frame.report(arguments, _as_json(run), _as_text(run))
    results = run.report.results
    if any(result.code for result in run.install) or any(r.code == NOT_FOUND for r in results):
        return CANNOT_RUN
    return int(any(result.code for result in results))


def _as_json(run: "ManualRun") -> dict[str, object]:
    def row(result: "CheckResult") -> dict[str, object]:
        facts = {"code": result.code, "seconds": round(result.seconds, 3), "output": result.output}
        return {"command": result.step.shown, **facts}

    return {
        "where": run.report.where,
        "install": list(map(row, run.install)),
        "check": list(map(row, run.report.results)),
        "changes": [{"path": each.path, "diff": each.diff} for each in run.report.rewrites],
        "written": run.written,
    }


def _as_text(run: "ManualRun") -> str:
    report, lines = run.report, []
    for result in (*run.install, *report.results):
        mark = "FAIL" if result.code else "ok"
        lines.append(f"{mark:<4} {result.seconds:6.2f} s  {one_line(result.step.shown)}")
        if result.code:
            lines += [
                f"     {line}".rstrip() for line in (*result.output.splitlines(), result.verdict)
            ]
    if report.rewrites:
        files = count(len(report.rewrites), "file")
        lines += ["", *(each.diff for each in report.rewrites), ""]
        lines.append(f"Rewrote {files}." if run.written else f"--write would rewrite {files}.")
    if report.unchecked:
        return "\n".join([*lines, report.unchecked])
    summary = report.summary if report.results else "No check applies to it."
    return "\n".join([*lines, f"{summary} Checked in {report.where}."])
