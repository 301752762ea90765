"""List what is installed, what is not, and which of your files are broken."""

from pathlib import Path
from typing import TYPE_CHECKING

from sweepspace_tui.cli.frame import Arguments, command, flag, here, report, table

if TYPE_CHECKING:
    from sweepspace_tui.agents.readiness import ReadinessCheck


@command(
    flag("--live", "instead, run one tiny real job on each brain"),
    flag("--yes", "with --live, do not ask about its cost"),
)
def doctor(arguments: Arguments) -> int:
    if arguments.live:
        from sweepspace_tui.cli.self_test.report import self_test

        checks = self_test(agreed=arguments.yes)
    else:
        checks = _installed_and_broken()
    report(
        arguments,
        [{"name": check.name, "ok": check.ok, "detail": check.detail} for check in checks],
        table(("ok" if check.ok else "--", check.title, check.detail) for check in checks),
    )
    # Without --live, a missing program is only an option that the user has not taken.
    return int(arguments.live and not all(check.ok for check in checks))


def _installed_and_broken() -> list["ReadinessCheck"]:
    import asyncio

    from sweepspace_tui.agents.readiness import ReadinessCheck, check_all
    from sweepspace_tui.agents.setup import AgentSetup
    from sweepspace_tui.cli.broken_files import broken_files
    from sweepspace_tui.core.events import Events
    from sweepspace_tui.installs import Installs

    checks = asyncio.run(check_all(AgentSetup(Installs(Events()))))
    for problem in broken_files(here()):
        checks.append(ReadinessCheck(f"file:{problem.path}", Path(problem.path).name, str(problem)))
    return checks
