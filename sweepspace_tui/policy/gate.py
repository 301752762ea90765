"""Checks each tool call against the rules, asks if needed, and logs it before it runs."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from sweepspace_tui.core.actions import Action, Allowance, Decision, Do, Intent, Ruling
from sweepspace_tui.core.background import first_of
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.events import Events, Notice
from sweepspace_tui.core.secrets import has_secret_name
from sweepspace_tui.core.text import paragraphs
from sweepspace_tui.git.listing import listing
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.policy.answers import Answers, AnswersChanged, identity
from sweepspace_tui.policy.asks import ActionCard, Answer, Asks, Choice
from sweepspace_tui.policy.connections import Connections
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.rules import Scope
from sweepspace_tui.rules.concerns import Concern
from sweepspace_tui.rules.scope import NOT_ON_THIS_PC, TEAM_FOLDER
from sweepspace_tui.rules.written import slug
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.sandbox.local import (
    LocalSandbox,
    open_sandbox,
    remove_leftovers,
    why_unconfined,
)
from sweepspace_tui.sandbox.network.registries import endpoint
from sweepspace_tui.sandbox.network.requests import Callers
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.store.database import Database
from sweepspace_tui.system.shells import command_shell

log = logging.getLogger(__name__)

Protect = Callable[[Action, Scope], Awaitable[Sequence[str]]]
"""Saves the files that an action would remove or overwrite, and returns those that it cannot."""
Judge = Callable[[], Awaitable[Decision]]

_NO_UNDO = "Changing what undo cannot restore"
_GO_ON = (
    "Do not try it again, or reach the same result by another command or tool. Carry on with what "
    "you can do without it, and say in your final message what you could not do."
)
_GATE_FAULT = (
    "Not run: Sweepspace could not check or record this action, through no fault of yours. Try it "
    "once more. If this happens again, stop and tell the user."
)
_MAY_HAVE_RUN = "The run before was cut off during this call, so it may have taken effect already."
_ON_LINUX = (
    "`/tmp` is your own and is kept for days, but "
    "only commands see it, not your file tools. Secret files such as `.env` read as blank, and "
    "keys are not in the environment. That is deliberate: do not repair, rewrite or work round "
    "it. Commands reach package registries, and the address of a plain `curl` or `wget`; any "
    "other host asks the user. `localhost` is your own, and the user's services there can only be "
    "read unasked. A server that you start with `&` lives until this run ends, but `kill` in a "
    "later command cannot see it: use the `servers` tool."
)
_ON_WINDOWS = (
    "`$env:TEMP` is your own and is kept for days. Secret files such as `.env` cannot be opened, "
    "and keys are not in the environment. That is deliberate: do not repair, rewrite or work "
    "round it. Commands reach package registries, and the address of a plain fetch; any other "
    "host asks the user. What a command starts ends with it. Begin a command that runs a server, "
    "or tests that do, with the line `# needs: loopback`. Git's bash does not start confined, so "
    "nor do git hooks that use it: begin such a command with the line `# needs: no confinement`. "
    "Either line asks the user."
)
_CONFINED = (
    "Your shell commands run confined. {writes} They see neither other projects nor the user's "
    f"home folder, apart from toolchains. {_ON_WINDOWS if sys.platform == 'win32' else _ON_LINUX}"
)
_NO_COLOUR = "Colour codes are removed from the output of commands. `cat -v` shows them."
_NO_SHELL = "You have no shell in this run: every command is refused. Use your other tools."
_NO_FILES = (
    f"You may not read, search or edit the project's files, apart from those in `{TEAM_FOLDER}/`."
)
_NO_CHANGES = "You may change nothing: every edit is refused. Put what you find in your answer."
_NO_CODE_EDITS = (
    f"You may not change the project, apart from documents in `{TEAM_FOLDER}/`. Write those with "
    "your write and edit tools, not with commands. Say in your answer what code should change."
)
_ASK_ALL = "The user is asked before each command and each use of a file, so make few of them."
_SHELL_NOTES = {
    (True, False): _CONFINED.format(
        writes="They can write only in your project folder, so install packages there, "
        'not globally. If a script meets "Read-only file system" and you do need that '
        "path, name it in a plain command of its own, and the user will be asked. In a task's "
        "worktree, stay on the branch that is checked out."
    ),
    (True, True): _CONFINED.format(
        writes="They cannot change the project: what they write there is thrown away later, or "
        "refused. Neither is a fault in the code."
    ),
    (False, False): "Keys are deliberately not in the environment of your shell commands.",
    (False, True): _NO_SHELL,
}
"""By whether the shell is confined, and whether the project is read-only to it."""


class Gatekeeper:
    """Opens a gate for each run. `path` gives the PATH of the commands that it allows."""

    def __init__(
        self,
        rulebook: Rulebook,
        asks: Asks,
        database: Database,
        events: Events,
        path: Callable[[], str],
        fetch_confinement: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._fetch_confinement = fetch_confinement
        self.path = path
        self.rulebook = rulebook
        self.asks = asks
        self.events = events
        self.log = ActionLog(database, events)
        self.answers = Answers(database, events)
        self._open: list[RunGate] = []

    async def load(self) -> None:
        await asyncio.to_thread(remove_leftovers, self.rulebook.root)

    @asynccontextmanager
    async def gate(
        self,
        run_id: int,
        who: str,
        scope: Scope,
        *,
        cut_calls: Iterable[str] = (),
        first: "RunGate | None" = None,
    ) -> AsyncIterator["RunGate"]:
        """`who` is the name that the user sees. A later gate of a run shares the network of
        the `first`.
        """
        if self._fetch_confinement and scope.shell:
            await self._fetch_confinement()
        root, folder = self.rulebook.root, Path(scope.folder)
        has_shell = scope.shell and not scope.own_computer
        spec = SandboxSpec(root, folder, scope.keeps_code, self.path(), slug(scope.bot), has_shell)
        confined = replace(scope, confined=True)
        connections = first.connections if first else Connections(self, who, confined, run_id)
        async with AsyncExitStack() as closing:
            if not first:
                closing.push_async_callback(connections.close)
            sandbox = await closing.enter_async_context(
                open_sandbox(
                    spec,
                    lambda note: self.events.emit(Notice(f"{who} {note}", "warning")),
                    callers=connections.caller,
                    network=first.sandbox.network if first else None,
                    only_bash=False,
                )
            )
            scope = replace(scope, confined=not sandbox.unconfined)
            if scope.own_computer:
                scope = replace(scope, folder=PurePosixPath(scope.own_computer), confined=False)
            gate = RunGate(
                self, run_id, who, scope, sandbox, connections, set(map(mask, cut_calls))
            )
            self._open.append(gate)
            closing.callback(self._open.remove, gate)
            yield gate

    async def judge(self, action: Action, scope: Scope) -> Decision:
        """Decides by the rules and remembered answers, without asking or logging."""
        return await self.rulebook.judge(action, scope, await self.answers.keys(identity(scope)))

    async def ask(
        self, card: ActionCard, scope: Scope, judge: Judge
    ) -> tuple[Decision, Answer | None]:
        """Shows a card and waits. The answer is None if a rule or another card settles it."""
        if self.asks.nobody_to_ask:
            return card.decision, await self.asks.ask(card)
        asking = asyncio.create_task(self.asks.ask(card))
        covered = asyncio.create_task(self._until_covered(judge))
        await first_of(asking, covered)
        if asking.cancelled():
            return covered.result(), None
        answer = asking.result()
        # A card can wait for hours, and a rule written meanwhile still blocks.
        if answer.yes and (now := await judge()).do is Do.BLOCK:
            return now, None
        if answer.choice is Choice.ALWAYS:
            await self.answers.remember(identity(scope), card.who, card.decision.allowances)
        return card.decision, answer

    async def _until_covered(self, judge: Judge) -> Decision:
        changed = asyncio.Event()
        with self.events.listening(AnswersChanged, lambda _: changed.set()):
            while (decision := await judge()).do is Do.ASK:
                await changed.wait()
                changed.clear()
            return decision

    def callers(self, who: str, bot: str = "") -> Callers:
        """For the sandbox of an install or a check, with the rules of `bot`, or else of `who`."""
        scope = Scope(slug(bot or who), self.rulebook.root, confined=True)
        return Connections(self, who, scope).caller

    async def servers(self) -> list[tuple[str, RunningCommand]]:
        """The servers of all runs, oldest first, each with who started it."""
        found = {it: gate.who for gate in self._open[:] for it in await gate.sandbox.servers()}
        return [(found[each], each) for each in sorted(found, key=lambda it: it.id)]

    async def try_command(self, command: str, bot: str) -> Decision:
        """Judges a command as if `bot` ran it in the project's own folder."""
        language, _ = await asyncio.to_thread(command_shell)
        confined = not await why_unconfined(self.rulebook.root, self.path())
        scope = Scope(slug(bot), self.rulebook.root, confined=confined)
        return await self.judge(Action(Intent.SHELL, command, shell=language), scope)


@dataclass(eq=False)
class RunGate:
    keeper: Gatekeeper
    run_id: int
    who: str
    scope: Scope
    sandbox: LocalSandbox
    connections: Connections
    cut_calls: set[str]
    """The previous run's calls whose outcome is unknown, until the user lets them be repeated."""
    protect: Protect | None = None
    """Set by undo. It is part of the gate, so that a failure refuses the call."""
    own_ports: set[int] = field(default_factory=set)
    """Loopback ports that the run serves on, besides those of its confined commands."""
    _for_run: set[Allowance] = field(default_factory=set)

    @property
    def unconfined(self) -> str:
        """Why this run's commands are not confined. Empty if they are."""
        return "" if self.scope.own_computer else self.sandbox.unconfined

    @property
    def instructions(self) -> str:
        """What the model must know about its tools, which are offered even where they are off."""
        scope = self.scope
        shell = "" if scope.own_computer else _SHELL_NOTES[scope.confined, scope.keeps_code]
        return paragraphs(
            shell if scope.shell else _NO_SHELL,
            _NO_COLOUR if scope.shell and shell not in ("", _NO_SHELL) else "",
            "" if scope.files else _NO_FILES,
            _NO_CHANGES if scope.read_only else _NO_CODE_EDITS if scope.no_code_edits else "",
            _ASK_ALL if scope.ask_all else "",
        )

    async def check(self, action: Action, *, wrap: bool = True) -> Ruling:
        """Without `wrap`, the caller starts an allowed command itself, with the ruling's needs."""
        try:
            return await self._check(action, wrap)
        except Exception as error:
            log.exception("The gate failed")
            notice = f"An action of {self.who} was refused, as it could not be checked: {error}"
            self.keeper.events.emit(Notice(notice, "error"))
            return Ruling(False, _GATE_FAULT)

    async def allows(self, action: Action) -> bool:
        """Whether the action would need no card. Nothing is asked or logged."""
        return (await self._judge(action)).do is Do.ALLOW

    async def _check(self, action: Action, wrap: bool) -> Ruling:
        decision = await self._judge(action)
        entry_id = await self.keeper.log.add(self.run_id, self.who, action, decision)
        shows_secrets = False
        if decision.do is Do.ASK:
            decision, answer = await self._ask(action, decision)
            await self.keeper.log.settle(self.run_id, entry_id, decision, answer)
            if answer and not answer.yes:
                return Ruling(False, _denial(decision, answer))
            self.cut_calls.discard(mask(action.text))
            shows_secrets = answer is not None and _opens_a_secret(decision)
        if decision.rule == NOT_ON_THIS_PC:
            return Ruling(False, f"Not run. {decision.reason}")
        runs_here = action.intent is Intent.SHELL and not self.scope.own_computer
        if decision.do is not Do.BLOCK and runs_here and wrap:
            try:
                launch = await self.sandbox.wrap(decision.needs, action)
                return Ruling(True, launch=launch, shows_secrets=shows_secrets)
            except (UserError, OSError) as error:
                decision = Decision(Do.BLOCK, "Could not be confined", str(error))
                await self.keeper.log.settle(self.run_id, entry_id, decision, None)
        if decision.do is Do.BLOCK:
            return Ruling(False, f"Not run: it is blocked. {_cause(decision)}\n{_GO_ON}")
        return Ruling(True, needs=decision.needs, shows_secrets=shows_secrets)

    async def _judge(self, action: Action) -> Decision:
        if action.sites and all(map(self._is_own, action.sites)):
            action = replace(action, own_site=True)
        decision = await self.keeper.judge(action, self.scope)
        if decision.allowances and self._for_run.issuperset(decision.allowances):
            return Decision(Do.ALLOW, "Allowed for this run")
        may_run = decision.do is not Do.BLOCK
        if may_run and self.protect and (unsaved := await self.protect(action, self.scope)):
            decision = _without_undo(decision, unsaved)
        # A file's write or edit comes to the same thing the second time, or fails.
        may_add_up = (action.intent is Intent.MCP and action.write) or (
            action.intent is Intent.SHELL and not self.scope.read_only
        )
        if decision.do is Do.BLOCK or not (may_add_up and self._was_cut(action)):
            return decision
        return replace(
            decision,
            do=Do.ASK,
            rule=decision.rule if decision.do is Do.ASK else "Repeating a call that was cut off",
            reason=f"{decision.reason} {_MAY_HAVE_RUN}".lstrip(),
            allowances=(),
            no_always=decision.no_always or "This asks only the once.",
        )

    def _is_own(self, site: str) -> bool:
        host, port = endpoint(address := f"https://{site}") or ("", 0)
        if host != "localhost":
            return False
        # On its own computer, nobody else can have started a server.
        is_there = bool(self.scope.own_computer)
        return is_there or port in self.own_ports or self.sandbox.is_own_server(address)

    def _was_cut(self, action: Action) -> bool:
        """Whether the previous run was cut off during this call. Stored calls are masked."""
        return bool(self.cut_calls) and mask(action.text) in self.cut_calls

    async def _ask(self, action: Action, decision: Decision) -> tuple[Decision, Answer | None]:
        folder = str(self.scope.folder / (action.cwd or ""))
        card = ActionCard(self.who, action, decision, folder, self.scope.confined)
        decision, answer = await self.keeper.ask(card, self.scope, partial(self._judge, action))
        if answer and answer.choice is Choice.RUN:
            self._for_run.update(decision.allowances)
        return decision, answer


def _without_undo(decision: Decision, unsaved: Sequence[str]) -> Decision:
    """Turns a decision into a safety ask that names the files which no checkpoint holds."""
    reason = (
        f"It would remove or overwrite {listing(unsaved, 3)}, which no checkpoint can hold, so "
        "undo may not bring that back."
    )
    rule = decision.rule if decision.safety else _NO_UNDO
    return replace(
        decision,
        do=Do.ASK,
        rule=rule,
        reason=f"{decision.reason} {reason}".lstrip(),
        safety=True,
        allowances=(),
        no_always=f"“{rule}” is a safety ask, which asks every time.",
    )


def _opens_a_secret(decision: Decision) -> bool:
    """Whether the decision is about a secret, whichever rule its card is named after."""
    needs = decision.needs
    named = bool(needs.variables) or any(map(has_secret_name, needs.reads))
    return named or decision.rule == Concern.SECRET.title


def _cause(decision: Decision) -> str:
    return f"{decision.rule}: {decision.reason}" if decision.reason else f"{decision.rule}."


def _denial(decision: Decision, answer: Answer) -> str:
    if answer.unattended:
        return f"Not run: it needs the user's yes. {answer.note} {_cause(decision)}\n{_GO_ON}"
    denied = f"Not run: the user denied it. {_cause(decision)}"
    if note := answer.note:
        return f"{denied}\nThe user's note to you:\n\n{note}\n\nFollow the note."
    return f"{denied}\n{_GO_ON}"
