"""Take out what Sweepspace added to other programs."""

from collections.abc import Callable, Iterator
from functools import partial

from sweepspace_tui.cli.frame import Arguments, command, flag, report, warn
from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.system import autostart, paths

Addition = tuple[str, Callable[[], object] | None]
"""A description, and the function that removes it, or None if it is kept."""


@command(
    flag("--dry-run", "list it, and remove nothing"),
    flag("--homes", "also delete the files on bots' own computers"),
)
def uninstall(arguments: Arguments) -> int:
    if not arguments.dry_run and (running := HostFiles.of_running_hosts()):
        where = ", ".join(str(host.root) for host in running)
        raise UserError(f"Sweepspace is running for {where}. Run `sweepspace stop --all` first.")
    removed: list[str] = []
    kept: list[str] = []
    failed = False
    places = _at_login(), _in_agents(), _in_docker(homes=arguments.homes), _of_the_user()
    for additions in places:
        for what, remove in additions:
            try:
                if remove and not arguments.dry_run:
                    remove()
                (removed if remove else kept).append(what)
            except UserError as error:
                warn(f"sweepspace: {error}")
                failed = True
    lines = [f"{'Would remove' if arguments.dry_run else 'Removed'} {what}." for what in removed]
    lines += [f"Kept {what}." for what in kept]
    if not (failed or arguments.dry_run):
        lines.append("`uv tool uninstall sweepspace-tui` removes the program itself.")
    report(arguments, {"removed": removed, "kept": kept}, "\n".join(lines))
    return int(failed)


def _at_login() -> Iterator[Addition]:
    if entry := autostart.entry():
        yield f"the start at login, {entry}", autostart.turn_off


def _in_agents() -> Iterator[Addition]:
    from sweepspace_tui.agents import entries
    from sweepspace_tui.agents.catalog import load_catalog

    for agent in load_catalog().agents.values():
        if entries.are_present(agent):
            files = " and ".join(map(str, entries.files(agent)))
            yield f"Sweepspace's entry in {files}", partial(entries.remove, agent)


def _in_docker(*, homes: bool) -> Iterator[Addition]:
    from sweepspace_tui.sandbox.containers import inventory
    from sweepspace_tui.sandbox.containers.engine import Engine

    if not (engine := Engine.find()):
        yield "whatever is in Docker, which is not running", None
        return
    for image in inventory.images(engine):
        yield f"the Docker image {image}", partial(inventory.remove_image, engine, image)
    for volume in inventory.volumes(engine):
        if homes:
            yield f"the Docker volume {volume}", partial(inventory.remove_volume, engine, volume)
        else:
            yield f"the Docker volume {volume}, a bot's home (--homes deletes it)", None


def _of_the_user() -> Iterator[Addition]:
    if paths.app_dir().exists():
        yield f"{paths.app_dir()}, with your settings, bots, tasks and logins", None
    if paths.all_worktrees_dir().exists():
        yield f"{paths.all_worktrees_dir()}, which may hold unmerged work", None
