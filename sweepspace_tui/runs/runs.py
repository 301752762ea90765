"""Starts the runs of one project, and knows those that have been."""

import asyncio
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sweepspace_tui.brains.brain import Brain, BrainJob, Model
from sweepspace_tui.brains.claude_code.launch import COMMAND as CLAUDE
from sweepspace_tui.brains.claude_code.launch import ClaudeCode
from sweepspace_tui.brains.opencode.launch import OpenCode
from sweepspace_tui.context import briefing
from sweepspace_tui.context.context import Context
from sweepspace_tui.context.loader import Loader
from sweepspace_tui.context.rules_file import Part
from sweepspace_tui.context.run_rules import RunRules
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import ProjectGone, UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.core.tools import AgentDoor
from sweepspace_tui.installs import Installs
from sweepspace_tui.rules import Scope
from sweepspace_tui.runs.asks import Asks
from sweepspace_tui.runs.budget import Purse
from sweepspace_tui.runs.consent import FreeModelConsent
from sweepspace_tui.runs.gate import Gatekeeper
from sweepspace_tui.runs.history import History, mark_interrupted, stored_record
from sweepspace_tui.runs.journal import Journal
from sweepspace_tui.runs.known_secrets import KnownSecrets
from sweepspace_tui.runs.models import ModelLists
from sweepspace_tui.runs.outfit import Outfit
from sweepspace_tui.runs.redaction import Redactor
from sweepspace_tui.runs.run import Run
from sweepspace_tui.runs.servers import users_servers
from sweepspace_tui.runs.spec import AfterTool, RunChanged, RunRecord, RunSpec
from sweepspace_tui.runs.spending import Spending
from sweepspace_tui.runs.transcript import Entry, EntryKind, stored_entries
from sweepspace_tui.runs.trust import Trust
from sweepspace_tui.runs.undo.checkpoints import Checkpoints
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences
from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.system.paths import private_dir, project_dir, project_key

RETRIES = 4
SESSIONS_KEPT_DAYS = 30
_READ_PERSONAL_RULES = ("claude-code",)
"""The brains that load `~/.claude/CLAUDE.md` and its relatives by themselves."""


class Runs:
    def __init__(
        self,
        root: Path,
        door: AgentDoor,
        gatekeeper: Gatekeeper,
        asks: Asks,
        installs: Installs,
        database: Database,
        shared: Database,
        trust: Trust,
        settings: SettingsFile,
        context: Context,
        events: Events,
    ) -> None:
        self.spending = Spending(project_key(root), shared, settings, events)
        self.checkpoints = Checkpoints(root, project_dir(root) / "checkpoints", database)
        self.after_tool: list[AfterTool] = []
        """For every run."""
        self.context = context
        self.asks = asks
        self._root = root
        self._servers = partial(users_servers, root, trust)
        self._conversations = project_dir(root) / "conversations"
        self._gatekeeper = gatekeeper
        self._installs = installs
        self._database = database
        self._settings = settings
        self._events = events
        self._consent = FreeModelConsent(asks, Preferences(shared))
        self._brains: dict[str, Brain] = {
            "claude-code": ClaudeCode(door, installs),
            "opencode": OpenCode(door, installs),
        }
        self._models = ModelLists(self._brains, self._conversations)
        self._background = Background(events)
        self._starting = asyncio.Lock()
        self._live: dict[int, Run] = {}
        """By the id of their conversation's first run."""

    @property
    def busy(self) -> bool:
        return bool(self._going())

    async def load(self) -> None:
        await mark_interrupted(self._database)
        await asyncio.to_thread(self._tidy)
        self._background.start(self.checkpoints.recover(), "Tidying the checkpoints")

    async def close(self) -> None:
        async with self._starting:
            await asyncio.gather(*(run.interrupt() for run in self._live.values()))
        await self._background.close()

    async def check_ready(self, brain: str | None = None) -> None:
        """Raises a `UserError` with the next step. May install OpenCode."""
        name, _ = await self._choose(brain, None)
        await self._brains[name].check_ready()

    async def usual_brain(self) -> tuple[str, str | None]:
        """The brain and the model of a run that names neither. None leaves it to the brain."""
        return await self._choose(None, None)

    async def models(self, brain: str | None = None) -> list[Model]:
        """Starts the brain, unless it was asked lately. Raises `UserError`."""
        name, _ = await self._choose(brain, None)
        return await self._models.of(name)

    async def start(
        self, spec: RunSpec, *, typed: Sequence[str] = (), with_context: bool = True
    ) -> Run:
        """Trouble with the brain is the run's outcome, not an exception.

        `typed` are the user's own messages that are new in the prompt: only they can start a
        skill by `/name`. `with_context` gives the run the project's rules and the skills.
        """
        name, model = await self._choose(spec.brain, spec.model)
        loader = Loader(self.context, Path(spec.scope.folder))
        given: list[Part] = []
        if with_context:
            # From the user's own checkout, so that no task's branch changes what a role is told.
            await self.context.refresh()
            rules = self.context.all_rules
            given = [*rules.personal, *rules.parents, *rules.project]
            unread = given[len(rules.personal) :] if name in _READ_PERSONAL_RULES else given
            spec = self._with_context(spec, unread, loader, typed)
        purse = Purse(spec, self._settings.current.budgets, self.spending, self.asks)
        if not await asyncio.to_thread(self._root.is_dir):
            raise ProjectGone(self._root)
        # A long conversation is slow to load, and must not hold up the others.
        unfinished = self._going()
        history = await History.up_to(self._database, spec.continues)
        first = history.runs[0].id if history.runs else None
        async with self._starting:
            self._live = self._going()
            if first in self._live or first in unfinished:
                raise UserError(f"{spec.who} is still at work. Whisper to it, or stop it first.")
            facts = (spec.who, name, time.time(), purse.own.token_cap)
            run_id = await self._database.execute(
                "INSERT INTO runs (who, brain, started_at, token_cap, usd_cap, continues)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (*facts, purse.own.usd_cap, spec.continues),
            )
            state = self._conversations / str(first or run_id)
            job = BrainJob(
                folder=await asyncio.to_thread(Path(spec.scope.folder).resolve),
                role=spec.role,
                tools=spec.tools,
                instructions=spec.instructions,
                state=await asyncio.to_thread(_in_use, state),
                conversation_id=history.session(name),
                model=model,
                retries=RETRIES,
            )
            after_tool = [*self.after_tool, *spec.after_tool]
            if with_context:
                log, personal = state / f"rules-{name}.txt", name not in _READ_PERSONAL_RULES
                later = RunRules(self._root, job.folder, given, log, personal=personal)
                after_tool.insert(0, lambda use: later.after(use.actions, use.tell_user))
            record = RunRecord(run_id, *facts, usd_cap=purse.own.usd_cap)
            journal = Journal(record, self._database, self._events, loader.expansion)
            journal.transcript.add(EntryKind.PROMPT, spec.prompt)
            await journal.save()
            run = Run(journal)
            self._live[first or run_id] = run
            checkpoints = self.checkpoints if self._can_edit_checkout(spec.scope) else None
            gate = self._gatekeeper.gate(
                run_id,
                spec.who,
                spec.scope,
                path=self._installs.path(),
                cut_calls=history.cut_calls,
                protect=partial(checkpoints.protect, run_id) if checkpoints else None,
            )
            outfit = Outfit(
                self._brains[name],
                job,
                spec.prompt,
                spec.title or spec.prompt,
                history,
                gate,
                self._consent,
                purse,
                redactor=Redactor(KnownSecrets(self._root, job.folder), typed),
                after_tool=after_tool,
                before_command=spec.before_command,
                wheel=spec.wheel,
                kits=spec.kits,
                checkpoints=checkpoints,
                servers=self._servers if spec.mcp else None,
            )
            self._background.start(run.carry_out(outfit), f"{spec.who}'s run")
        self._events.emit(RunChanged(run.record))
        return run

    def live(self, run_id: int) -> Run | None:
        return next((run for run in self._going().values() if run.id == run_id), None)

    async def record(self, run_id: int) -> RunRecord:
        run = self.live(run_id)
        return run.record if run else await stored_record(self._database, run_id)

    async def transcript(self, run_id: int) -> list[Entry]:
        run = self.live(run_id)
        return list(run.entries) if run else await stored_entries(self._database, run_id)

    def _with_context(
        self, spec: RunSpec, rules: Sequence[Part], loader: Loader, typed: Sequence[str]
    ) -> RunSpec:
        context = self.context
        given = briefing.whole(rules, context.skills)
        return replace(
            spec,
            role=f"{spec.role}\n\n{given}".strip(),
            prompt=spec.prompt + "".join(map(loader.expansion, dict.fromkeys(typed))),
            tools=[*spec.tools, loader.tool] if context.usable_skills else spec.tools,
        )

    async def _choose(self, brain: str | None, model: str | None) -> tuple[str, str | None]:
        await self._settings.reload()
        chosen = self._settings.current.brain
        usual = chosen.name or ("claude-code" if await self._installs.find(CLAUDE) else "opencode")
        name = brain or usual
        if name not in self._brains:
            raise UserError(f"There is no brain `{name}`. Use {' or '.join(self._brains)}.")
        return name, model or (chosen.model if name == usual else None)

    def _can_edit_checkout(self, scope: Scope) -> bool:
        """A task's worktree has its branch to go back to."""
        return scope.folder == self._root and not (scope.read_only or scope.own_computer)

    def _going(self) -> dict[int, Run]:
        return {first: run for first, run in self._live.items() if not run.over}

    def _tidy(self) -> None:
        """An old session's transcript stays, and is retold if it is continued after all."""
        oldest = time.time() - SESSIONS_KEPT_DAYS * 24 * 3600
        for folder in self._conversations.glob("*"):
            if folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)
            for brain in self._brains.values():
                brain.delete_credentials(folder)


def _in_use(folder: Path) -> Path:
    private_dir(folder).touch()
    return folder
