"""Runs the project's tests on commits, one at a time, and remembers the results by tree."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from sweepspace_tui.checks.config import FILE_NAME, read_config
from sweepspace_tui.core.actions import Action, Do, Intent
from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.core.errors import UserError, in_words
from sweepspace_tui.git import diffs
from sweepspace_tui.git.repository import Repository
from sweepspace_tui.policy.asks import Asks, Question
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.policy.trust import ProjectFile, Trust
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.local import open_sandbox, why_unconfined
from sweepspace_tui.sandbox.network.requests import Callers
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.store.database import Database
from sweepspace_tui.work.crew.kept_installs import KeptInstalls
from sweepspace_tui.work.evidence import changes, checkout, verdicts
from sweepspace_tui.work.evidence.model import Evidence, Status
from sweepspace_tui.work.evidence.results import SuiteResult
from sweepspace_tui.work.evidence.suite import Suite, conventions_for

KEPT_RESULTS = 100
NO_COMMAND = f"No tests were found. `sandbox.test` in {FILE_NAME} can name their command."
DECLINED = "Commands are not confined here, and you have not agreed to run the tests."


class _NeedsConsent(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class Tester:
    def __init__(
        self,
        root: Path,
        database: Database,
        rulebook: Rulebook,
        trust: Trust,
        path: Callable[[], str],
        asks: Asks,
        callers: Callable[[], Callers],
    ) -> None:
        self._repository = Repository(root)
        self._database = database
        self._rulebook = rulebook
        self._trust = trust
        self._path = path
        self._callers = callers
        self._asks = asks
        self._installs = KeptInstalls(self._repository, checkout.folder_for(root))
        self._turn = asyncio.Lock()
        self._asking = asyncio.Lock()
        self._closed = False
        self._declined: ProjectFile | None = None
        self._too_slow: dict[tuple[str, str], SuiteResult] = {}
        self._running: set[asyncio.Task[SuiteResult]] = set()

    async def close(self) -> None:
        """Cancels whatever waits for a test run, now or later."""
        self._closed = True
        await cancel_all(*self._running)

    async def on_base(self, commit: str) -> SuiteResult:
        """The suite's result on a commit, from the cache if it is there."""
        return await self._result(commit)

    async def run_ahead(self, commit: str) -> None:
        """Gets the base's result while the crew works, where no command could disturb it."""
        root = self._repository.root
        if sys.platform != "win32" and not await why_unconfined(root, self._path()):
            await self._result(commit)

    async def check(self, base: str, commit: str, *, may_lose_tests: bool = False) -> Evidence:
        """Whether `commit` fails a test that `base` does not. It is never `proven`."""
        evidence, before, after = await self._compare(base, commit)
        # Beside an old failure, a crash shows only in the tests that did not run.
        hidden = evidence.status is Status.TESTED and after.failures and not may_lose_tests
        if hidden and (gone := (await self._lost(base, commit, before, after))[0]):
            reason = "Tests of the base no longer run."
            return evidence.replace(
                status=Status.FAILING, reason=reason, failed=tuple(gone), log=after.log
            )
        return evidence

    async def gather(self, fork: str, tip: str) -> Evidence:
        """What the tests show about the change from `fork` to `tip`, on any branch."""
        evidence, base, result = await self._compare(fork, tip)
        diff = await diffs.compare(self._repository, fork, tip)
        found = base.stopped != NO_COMMAND
        changed = await changes.command_flags(diff, await self._configured()) if found else []
        if base.problem or result.problem or base.by_exit_code or result.by_exit_code:
            lost = await changes.weakening_flags(diff)
        elif evidence.status is Status.FAILING:
            lost = []
        else:
            lost = verdicts.lost_flags(*await self._lost(fork, tip, base, result))
        evidence = evidence.replace(flags=(*changed, *lost))
        if evidence.status is not Status.TESTED:
            return evidence
        if changed:
            return verdicts.unproven(evidence, "the change alters the test command")
        alone = await changes.tests_alone(diff)
        mended = set(result.passed).intersection(base.failures)
        trees = [await self._repository.tree(it) for it in (alone.commit, tip)]
        if trees[0] == trees[1] or not (alone.files or mended):
            return verdicts.unproven(evidence, wants_test=changes.changes_code(diff))

        def proof(without: SuiteResult) -> Evidence:
            return verdicts.proof(evidence, base, result, without, alone.files)

        # A test that fails by chance must prove nothing, so it has to fail twice.
        proven = proof(await self._result(alone.commit, lambda it: bool(proof(it).proving)))
        return proven if changes.changes_code(diff) else proven.replace(wants_test=False)

    async def _compare(self, old: str, new: str) -> tuple[Evidence, SuiteResult, SuiteResult]:
        base = await self._result(old)
        result = await self._result(new, lambda it: bool(it.new_failures(base)))
        if not base.problem and result.problem and not result.timed_out:
            # The machine may have changed since the base's result was stored.
            base = await self._result(old, fresh=True)
        return verdicts.compare(base, result, new), base, result

    async def _lost(
        self, old: str, new: str, before: SuiteResult, after: SuiteResult
    ) -> tuple[list[str], list[str]]:
        """The tests that are deleted, and those that are now skipped."""
        gone, skipped = after.lost_since(before)
        added = [name for name in after.passed if name not in before.tests]
        diff = await diffs.compare(self._repository, old, new)
        return await changes.not_renamed(diff, gone, added), skipped

    async def _configured(self) -> tuple[str, ...]:
        """From the user's checkout, so that a change cannot pick its own command."""
        return (await asyncio.to_thread(read_config, self._repository.root)).test

    async def _result(
        self,
        commit: str,
        rerun: Callable[[SuiteResult], bool] | None = None,
        *,
        fresh: bool = False,
    ) -> SuiteResult:
        """With `rerun`, a stored result is used only if it gives no cause for one."""
        configured = await self._configured()
        key = await self._repository.tree(commit), "\n".join(configured)

        async def stored() -> SuiteResult | None:
            row = await self._database.row(
                "SELECT result FROM test_runs WHERE tree = ? AND command = ?", key
            )
            known = SuiteResult.model_validate_json(row[0]) if row else self._too_slow.get(key)
            return None if fresh or (known and rerun and rerun(known)) else known

        async def run() -> SuiteResult:
            try:
                async with self._turn:
                    if not (result := await stored()):
                        result = await self._run(commit, configured, rerun or _names_a_failure)
                        await self._store(key, result)
                    return result
            except (UserError, OSError) as error:
                return SuiteResult(stopped=f"The tests could not start. {in_words(error)}")
            except _NeedsConsent as need:
                question = need.question
            # Asked outside the lock, so that an unattended task does not wait for the card.
            agreed = await self._agreed(question, configured)
            return await run() if agreed else SuiteResult(stopped=DECLINED)

        if known := await stored():
            return known
        if self._closed:
            raise asyncio.CancelledError
        work = asyncio.create_task(run())
        self._running.add(work)
        work.add_done_callback(self._running.discard)
        return await work

    async def _store(self, key: tuple[str, str], result: SuiteResult) -> None:
        """A suite that could not run is tried again, since its tools may come."""
        if result.timed_out:
            self._too_slow[key] = result
        async with self._database.transaction() as database:
            await database.execute(
                "DELETE FROM test_runs WHERE (tree = ? AND command = ?) "
                "OR rowid <= (SELECT max(rowid) FROM test_runs) - ?",
                (*key, KEPT_RESULTS),
            )
            if not result.problem:
                values = (*key, result.model_dump_json())
                await database.execute("INSERT INTO test_runs VALUES (?, ?, ?)", values)

    async def _run(
        self, commit: str, configured: Sequence[str], rerun: Callable[[SuiteResult], bool]
    ) -> SuiteResult:
        repository, path = self._repository, self._path()
        names = await repository.git.fields("ls-tree", "-r", "-z", "--name-only", commit)
        rows = await asyncio.to_thread(conventions_for, names)
        if not (configured or rows):
            return SuiteResult(stopped=NO_COMMAND)
        folder = checkout.folder_for(repository.root)
        suite = Suite(await checkout.check_out(repository, commit), repository.root, path)
        if not await suite.find(configured, rows):
            return SuiteResult(stopped=NO_COMMAND)
        spec = SandboxSpec(repository.root, folder, path=path)
        async with open_sandbox(spec, callers=self._callers()) as sandbox:
            if refusal := await self._refusal(suite.likely, configured, sandbox.unconfined):
                return SuiteResult(stopped=refusal)
            if not (result := await suite.install(sandbox, self._installs, commit)):
                result = await suite.run(sandbox)
                if not result.stopped and rerun(result):
                    result = result.after_rerun(await suite.run(sandbox))
        await asyncio.to_thread(self._installs.put_back)
        await asyncio.to_thread(checkout.empty, folder)
        return result

    async def _refusal(self, lines: list[str], configured: Sequence[str], unconfined: str) -> str:
        """Why the commands may not run, or nothing. Raises `_NeedsConsent`."""
        scope = Scope("forge", checkout.folder_for(self._repository.root), confined=True)
        for line in lines:
            if (await self._rulebook.judge(Action(Intent.SHELL, line), scope)).do is Do.BLOCK:
                return f"A rule blocks `{line}`."
        if not unconfined or await self._trust.covers(_consent(configured)):
            return ""
        text = (
            f"Commands are not confined here ({unconfined}). The tests run code that the crew "
            "wrote, and it can change anything that you can. A yes holds for this project. After "
            "a no, tasks stay untested until Sweepspace starts again."
        )
        title = "Run the project's tests on each change?"
        raise _NeedsConsent(Question("Sweepspace", title, text, detail="\n".join(lines)))

    async def _agreed(self, question: Question, configured: Sequence[str]) -> bool:
        consent = _consent(configured)
        async with self._asks.turn(self._asking):
            if consent != self._declined and not await self._trust.covers(consent):
                answer = await self._asks.ask(question)
                if answer.yes:
                    await self._trust.accept(consent)
                elif not answer.unattended:
                    self._declined = consent
            return await self._trust.covers(consent)


def _consent(configured: Sequence[str]) -> ProjectFile:
    """A yes is stored as trust in this, so it lapses when `sandbox.test` changes."""
    return ProjectFile("the tests, unconfined", "\n".join(configured))


def _names_a_failure(result: SuiteResult) -> bool:
    """A flaky failure that was stored for the base would excuse a real one."""
    return result.failures != result.broken
