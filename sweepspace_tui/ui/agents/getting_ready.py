"""The Getting ready tab of Settings."""

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import OptionList, Static

from sweepspace_tui.agents.readiness import ReadinessCheck, check_all
from sweepspace_tui.core.text import one_line, visible
from sweepspace_tui.installs import InstallsChanged, browsers, mxc
from sweepspace_tui.sessions.terminal.agents import Agents
from sweepspace_tui.ui.agents.install import ask_to_connect, install
from sweepspace_tui.ui.kit.commands import Command, HasCommands
from sweepspace_tui.ui.kit.work import attempt, flow, listen

_LOOKING = "Looking for what is installed…"


class GettingReady(HasCommands, Vertical):
    KEYS = [
        Command("i", "Install", "install", "Install"),
        Command("u", "Update", "update", "Update"),
        Command("a", "Add our entry to this agent's config", "connect", "Give it the map"),
        Command("x", "Remove our entry from this agent's config", "disconnect", "Remove our entry"),
        Command("r", "Check again what is installed", "check", "Check again"),
    ]
    DEFAULT_CSS = """
    GettingReady { padding: 1 2; }
    GettingReady > OptionList, GettingReady > OptionList:focus {
        height: auto; max-height: 80%; background: transparent; background-tint: transparent;
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    GettingReady > Static { margin: 1 1 0 1; color: $text-muted; }
    """

    def __init__(self, agents: Agents) -> None:
        super().__init__()
        self._agents = agents
        self._checks: list[ReadinessCheck] = []
        self._list = OptionList(compact=True)
        self._detail = Static(_LOOKING)

    def compose(self) -> ComposeResult:
        yield from (self._list, self._detail)

    def on_mount(self) -> None:
        listen(self, self._agents.events, InstallsChanged, lambda _: self._look())

    def on_option_list_option_selected(self) -> None:
        if self.check_action("install", ()):
            self.action_install()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        check = self._current
        if check is None or check.installing:
            return action == "check"
        return {
            "install": not check.ok and check.installable,
            "update": check.ok and check.ours,
            "connect": check.ok and check.connected is False,
            "disconnect": check.connected is True,
        }.get(action, True)

    def action_check(self) -> None:
        self._detail.update(_LOOKING)
        self._look()

    @on(events.Show)
    def _look(self) -> None:
        self.run_worker(self._check(), group="checking", exclusive=True)

    @flow
    async def action_install(self) -> None:
        if (check := self._current) and check.agent:
            await install(self, self._agents, check.agent, update=check.ours)
        elif check and check.name == browsers.COMMAND:
            await attempt(self._agents.setup.installs.browser())
        elif check and check.name == mxc.COMMAND:
            await attempt(self._agents.setup.installs.mxc())
        elif check:
            await attempt(self._agents.setup.installs.runtime(check.name))

    @flow
    async def action_update(self) -> None:
        if (check := self._current) and check.agent:
            await install(self, self._agents, check.agent, update=True)

    @flow
    async def action_connect(self) -> None:
        if (check := self._current) and check.agent:
            if await ask_to_connect(self, check.agent, "Leave it"):
                await attempt(self._agents.answer_connect(check.name, check.agent, True))
            self.action_check()

    @flow
    async def action_disconnect(self) -> None:
        if (check := self._current) and check.agent:
            await attempt(self._agents.answer_connect(check.name, check.agent, False))
            self.action_check()

    @property
    def _current(self) -> ReadinessCheck | None:
        return None if self._list.highlighted is None else self._checks[self._list.highlighted]

    async def _check(self) -> None:
        self._checks = await check_all(self._agents.setup)
        titles = [Content(one_line(check.title)) for check in self._checks]
        width = max(title.cell_length for title in titles) + 3
        highlighted = self._list.highlighted or 0
        self._list.set_options(
            Content.assemble(" ", title, " " * (width - title.cell_length), _status(check))
            for title, check in zip(titles, self._checks, strict=True)
        )
        self._list.highlighted = highlighted
        self._show_detail()

    @on(OptionList.OptionHighlighted)
    def _show_detail(self) -> None:
        if check := self._current:
            self._detail.update(Content(visible(check.detail)))
        self.refresh_bindings()


def _status(check: ReadinessCheck) -> Content:
    if check.installing:
        return Content.styled("… installing", "$accent")
    if check.failed:
        return Content.styled("✗ needs a look", "$error")
    if not check.ok:
        return Content.styled(f"- {check.lacking}", "$text-muted")
    without = (", without the map", "$text-muted") if check.connected is False else ""
    return Content.assemble(("✓ ready", "$success"), without)
