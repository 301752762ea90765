"""Starts the runs of one project, and looks up live and stored ones."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from sweepspace_tui.brains.brain import BrainJob
from sweepspace_tui.core.background import Background
from sweepspace_tui.core.errors import ProjectGone, UserError
from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.known_secrets import KnownSecrets
from sweepspace_tui.policy.redaction import Redactor
from sweepspace_tui.sessions.headless.brains import Brains
from sweepspace_tui.sessions.headless.budget import RunBudget
from sweepspace_tui.sessions.headless.consent import FreeModelConsent
from sweepspace_tui.sessions.headless.driver import execute
from sweepspace_tui.sessions.headless.history import History, mark_interrupted, stored_record
from sweepspace_tui.sessions.headless.run import Run
from sweepspace_tui.sessions.headless.setup import RunSetup
from sweepspace_tui.sessions.headless.spec import RunChanged, RunRecord, RunSpec
from sweepspace_tui.sessions.headless.spending import Spending
from sweepspace_tui.sessions.headless.transcript import EntryKind, TranscriptEntry, stored_entries
from sweepspace_tui.sessions.headless.warm import WarmBrains
from sweepspace_tui.sessions.plugin import Plugin
from sweepspace_tui.store.database import Database
from sweepspace_tui.store.preferences import Preferences

RETRIES = 4


class Runs:
    def __init__(
        self,
        brains: Brains,
        plugins: Sequence[Plugin],
        gatekeeper: Gatekeeper,
        spending: Spending,
        preferences: Preferences,
        database: Database,
        events: Events,
    ) -> None:
        self.brains, self.gatekeeper, self.spending = brains, gatekeeper, spending
        self.root, self.asks = gatekeeper.rulebook.root, gatekeeper.asks
        self._plugins, self._database, self._events = plugins, database, events
        self.consent = FreeModelConsent(self.asks, preferences)
        self._background = Background(events)
        self._starting = asyncio.Lock()
        self._warm = WarmBrains()
        self._live: dict[int, Run] = {}
        """By the id of their conversation's first run."""

    @property
    def busy(self) -> bool:
        return bool(self._going())

    async def load(self) -> None:
        await mark_interrupted(self._database)
        await asyncio.to_thread(self.brains.tidy)

    async def close(self) -> None:
        async with self._starting:
            await asyncio.gather(*(run.interrupt() for run in self._live.values()))
        await self._background.close()
        await self._warm.close()

    async def start(self, spec: RunSpec) -> Run:
        """Starts a run. A failure of the brain becomes the run's outcome, and is not raised."""
        name, model = await self.brains.choose(spec.brain, spec.model)
        budget = RunBudget(spec, self.spending, self.asks)
        if not await asyncio.to_thread(self.root.is_dir):
            raise ProjectGone(self.root)
        # A long conversation is slow to load, and must not hold up the others.
        unfinished = self._going()
        history = await History.up_to(self._database, spec.continues)
        first = history.runs[0].id if history.runs else None
        async with self._starting:
            self._live = self._going()
            if first in self._live or first in unfinished:
                raise UserError(f"{spec.who} is still at work. Whisper to it, or stop it first.")
            facts = (spec.who, name, time.time(), budget.own.token_cap)
            run_id = await self._database.execute(
                "INSERT INTO runs (who, brain, started_at, token_cap, usd_cap, continues)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (*facts, budget.own.usd_cap, spec.continues),
            )
            shared = None
            if spec.series:
                shared = await asyncio.to_thread(self.brains.state_folder, spec.series)
            job = BrainJob(
                folder=await asyncio.to_thread(Path(spec.scope.folder).resolve),
                role=spec.role,
                tools=(),
                instructions="",
                state=await asyncio.to_thread(self.brains.state_folder, str(first or run_id)),
                conversation_id=history.conversation_id(name),
                model=model,
                retries=RETRIES,
                in_scratch_folder=spec.in_scratch_folder,
                read_only=spec.scope.read_only,
                shell=spec.scope.shell,
                commits=spec.kind != "role",
                shared_state=shared,
                later_tools=spec.later_tools,
            )
            record = RunRecord(run_id, *facts, usd_cap=budget.own.usd_cap)
            run = Run(record, self._database, self._events)
            run.transcript.add(EntryKind.PROMPT, spec.prompt)
            await run.save()
            self._live[first or run_id] = run
            setup = RunSetup(
                spec,
                [*self._plugins, *spec.plugins],
                self.brains.by_name[name],
                self._warm,
                job,
                history,
                self.consent,
                budget,
                Redactor(KnownSecrets(self.root, job.folder), spec.typed),
            )
            self._background.start(execute(run, setup, self.gatekeeper), f"{spec.who}'s run")
        self._events.emit(RunChanged(run.record))
        return run

    async def end_series(self, series: str) -> None:
        """Ends the brain that waits for its next run, if there is one."""
        await self._warm.release(self.brains.folder / series)

    def live(self, run_id: int) -> Run | None:
        return next((run for run in self._going().values() if run.id == run_id), None)

    async def record(self, run_id: int) -> RunRecord:
        run = self.live(run_id)
        return run.record if run else await stored_record(self._database, run_id)

    async def transcript(self, run_id: int) -> list[TranscriptEntry]:
        run = self.live(run_id)
        return list(run.entries) if run else await stored_entries(self._database, run_id)

    def _going(self) -> dict[int, Run]:
        return {first: run for first, run in self._live.items() if not run.over}
