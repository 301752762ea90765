"""The middle of the screen: one bot's conversation with its message box, or one document."""

import asyncio
import itertools
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from sweepspace_tui.core.text import one_line
from sweepspace_tui.services import Services
from sweepspace_tui.sessions.headless.spec import RunState
from sweepspace_tui.sessions.headless.spending import BudgetUse
from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.system.paths import short_path
from sweepspace_tui.ui.bots import words
from sweepspace_tui.ui.bots.composer import Composer
from sweepspace_tui.ui.bots.reader import Reader
from sweepspace_tui.ui.kit.commands import key_of
from sweepspace_tui.ui.kit.frames import set_title
from sweepspace_tui.ui.kit.markdown import Prose
from sweepspace_tui.ui.kit.text import MUTED, OptionalText, plain
from sweepspace_tui.ui.transcript.items import Item
from sweepspace_tui.work.bots import briefs
from sweepspace_tui.work.bots.bot import Bot
from sweepspace_tui.work.bots.bots import BotStatus
from sweepspace_tui.work.bots.documents import FOLDER
from sweepspace_tui.work.bots.records import JobState, Turn

PAGE = 60
"""How many items are loaded at first, and each time that the user scrolls past them."""
MOST_LOADED = 600
"""Past this many items, the turns at the far end are let go."""
_JOBS_SHOWN = 4
_NEXT = {
    BotStatus.ASKING: "It waits for your answer on a card. {cards}",
    BotStatus.HELD: "You have control of its screen. {key} hands it back.",
    BotStatus.PAUSED: "{key} continues it.",
    BotStatus.FAILED: "{key} continues it.",
    BotStatus.BROKEN: "Press {edit} to mend its file.",
}


class BotPanel(Vertical):
    DEFAULT_CSS = """
    BotPanel { width: 1fr; padding: 0 1; }
    BotPanel #jobs, BotPanel #brain, BotPanel #spent,
    BotPanel #unconfined {
        text-wrap: nowrap; text-overflow: ellipsis;
    }
    BotPanel #jobs, BotPanel #next { height: auto; }
    BotPanel #jobs { border-top: solid $border-blurred; }
    BotPanel #brain, BotPanel #spent, BotPanel #unconfined { color: $text-muted; }
    """

    def __init__(self, services: Services) -> None:
        super().__init__(classes="framed")
        self.reader, self.composer = Reader(), Composer(services.workspace.context)
        self._services, self._bots = services, services.bots
        names = ("unconfined", "jobs", "next", "brain", "spent")
        self._texts = {name: OptionalText(id=name) for name in names}
        self._shown: object = None
        self._first_turn = self._heading = 0
        """The index of the oldest turn that is loaded, and how many items come before it."""
        self._end_turn: int | None = None
        """The index after the newest turn that is loaded, unless that is the latest."""
        self._wanted_step = 0
        self._ended: dict[int, list[Item]] = {}
        self._bot = ""

    def compose(self) -> ComposeResult:
        texts = self._texts
        yield texts["unconfined"]
        yield from (self.reader, texts["jobs"], texts["next"], self.composer.menu, self.composer)
        yield from (texts["brain"], texts["spent"])

    def turn_to(self, name: str) -> None:
        """Saves the current draft, and puts this bot's in the message box."""
        if name != self._bot:
            self.keep_draft()
            self._bot = name
            self.composer.text = self._bots.view_state.drafts.get(name, "")
            self.composer.move_cursor(self.composer.document.end)

    def keep_draft(self) -> None:
        self._bots.view_state.drafts[self._bot] = self.composer.text

    def give_back(self, name: str, text: str) -> None:
        """Restores a message that could not be sent as the bot's draft."""
        if name == self._bot:
            self.composer.insert(text, (0, 0))
        else:
            self._bots.view_state.drafts[name] = text

    def on_text_area_changed(self) -> None:
        self.keep_draft()

    def on_option_list_option_selected(self) -> None:
        self.composer.complete()
        self.composer.focus()

    def on_transcript_view_at_edge(self, event: Reader.AtEdge) -> None:
        if self._first_turn if event.step < 0 else self._end_turn is not None:
            self._wanted_step = event.step
        else:
            event.stop()

    def on_reader_latest_wanted(self) -> None:
        if self._end_turn is not None:
            self._shown = None

    async def show_document(self, name: str, stamp: int) -> None:
        self.composer.display = self.composer.menu.display = False
        set_title(self, f"{FOLDER}/{name}")
        self._say()
        if self._shown != (name, stamp):
            self._shown = name, stamp
            text = await asyncio.to_thread(self._bots.documents.read, name)
            is_markdown = name.lower().endswith((".md", ".markdown"))
            self.reader.show([Prose(text) if is_markdown else plain(text)], follow=False)

    async def show_bot(self, bot: Bot) -> None:
        bots, fresh = self._bots, self._shown != bot.name
        if fresh:
            self._shown, self._wanted_step, self._ended = bot.name, 0, {}
            self._first_turn, self._end_turn = len(bots.records.turns(bot.name)), None
        status = bots.status(bot.name)
        self.composer.display = status is not BotStatus.BROKEN or self.composer.has_focus
        steers = bots.runner.live(bot.name)
        self.composer.placeholder = Content(
            f"{'Steer' if steers else 'Message'} {one_line(bot.title)}. @ names a file, / a skill."
        )
        await self._show_turns(bot, fresh)
        typing = self.composer.has_focus
        resume = key_of("bots.resume_while_typing" if typing else "bots.resume")
        cards = f"{'Esc, then ' * typing}{key_of('everywhere.cards')} shows it."
        latest, next_step = bots.runner.current(bot.name), _NEXT.get(status, "")
        if status is BotStatus.WORKING and latest and latest.state is RunState.STARTING:
            next_step = f"Starting {words.brain(latest.brain, None)}…"
        elif status is BotStatus.WAITING and self._team_asks(bot):
            next_step = "Its team waits for your answer on a card. {cards}"
        next_step = next_step.format(key=resume, edit=key_of("bots.edit"), cards=cards)
        reason = one_line(latest.unconfined) if latest else ""
        set_title(self, bot.title, words.state(status))
        self._say(
            unconfined=Content(reason and f"Not confined: {reason}"),
            jobs=self._jobs(bot),
            next=plain(" ".join([*bot.cautions, next_step]).strip(), "$accent"),
            brain=await self._brain(
                bot, key_of("bots.brain_while_typing" if typing else "bots.brain")
            ),
            spent=await self._spent(bot),
        )

    async def _show_turns(self, bot: Bot, fresh: bool) -> None:
        library, turns = self._bots.library, self._bots.records.turns(bot.name)
        items, shift = await self._load(turns)
        place = short_path(Path(library.shown(bot.path)))
        about = words.introduction(bot, place, await library.is_trusted(bot))
        above, below = ([], about) if bot.problem else (about, [])
        if self._first_turn:
            above = [plain("Scroll up for more.", MUTED)]
        shift, self._heading = shift + len(above) - self._heading, len(above)
        self.reader.show(
            [*above, *items, *below],
            follow=fresh or None,
            shift=shift,
            more_below=self._end_turn is not None,
        )

    async def _load(self, turns: Sequence[Turn]) -> tuple[list[Item], int]:
        """The items of whole turns, and how far those that were loaded before have moved."""
        step, self._wanted_step = self._wanted_step, 0
        end = min(self._end_turn or len(turns), len(turns))
        first, shift = min(self._first_turn, end), 0
        loaded = deque([await self._items_of(turn) for turn in turns[first:end]])
        page, count = max(PAGE, self.app.size.height), sum(map(len, loaded))
        wanted = page + (count if step else 0)
        while count < wanted and step > 0 and end < len(turns):
            loaded.append(await self._items_of(turns[end]))
            end, count = end + 1, count + len(loaded[-1])
        while count < wanted and step <= 0 and first:
            loaded.appendleft(await self._items_of(turns[first - 1]))
            first, count, shift = first - 1, count + len(loaded[0]), shift + len(loaded[0])
        # What is kept covers the screen as well as what has just been added.
        kept = max(MOST_LOADED, count - wanted + 2 * page if step else page)
        if step < 0:
            while count - len(loaded[-1]) >= kept:
                end, count = end - 1, count - len(loaded.pop())
        elif step or self.reader.is_vertical_scroll_end:
            while loaded and count - len(loaded[0]) >= kept:
                first, count, shift = first + 1, count - len(loaded[0]), shift - len(loaded[0])
                loaded.popleft()
        self._first_turn, self._end_turn = first, end if end < len(turns) else None
        runs = {turn.run_id for turn in turns[first:end]}
        self._ended = {run: items for run, items in self._ended.items() if run in runs}
        return list(itertools.chain(*loaded)), shift

    async def _items_of(self, turn: Turn) -> list[Item]:
        if turn.run_id in self._ended:
            return self._ended[turn.run_id]
        runs = self._services.runs
        record = await runs.record(turn.run_id)
        entries = await runs.transcript(turn.run_id)
        items = words.items_of(turn, entries)
        notes = (entry.text for entry in entries if entry.kind is EntryKind.NOTE)
        if record.problem and record.problem not in notes:
            items.append(plain(record.problem, "$accent"))
        if record.state.ended:
            self._ended[turn.run_id] = items
        return items

    def _team_asks(self, bot: Bot) -> bool:
        records, board = self._bots.records, self._services.crew.board
        return any(
            task.live.asking
            if (task := board.find(job.task or 0))
            else self._bots.status(job.bot) is BotStatus.ASKING
            for job in records.jobs_of(records.goal_of(bot.name))
        )

    def _jobs(self, bot: Bot) -> Content:
        records, lines = self._bots.records, []
        jobs = records.jobs_of(records.goal_of(bot.name))
        for job in sorted(jobs, key=lambda job: job.state is JobState.OUT)[-_JOBS_SHOWN:]:
            task = self._services.crew.board.find(job.task or 0)
            state: str = job.outcome or self._bots.status(job.bot)
            if task:
                state = "needs you" if task.live.asking else task.state
            who = f"Board task {task.id}" if task else briefs.worker(job)
            lines.append(
                Content.assemble(
                    (f"{one_line(who)} ", "$secondary"),
                    f"{state}  ",
                    (job.summary, MUTED),
                )
            )
        routines = self._bots.routines
        lines += (
            Content.assemble(
                ("Routine ", "$secondary"),
                words.routine_state(routines, it),
                (f"  {one_line(it.routine.job[:200])}", MUTED),
            )
            for it in routines.of(bot.name)[:_JOBS_SHOWN]
        )
        return Content("\n").join(lines)

    async def _brain(self, bot: Bot, key: str) -> Content:
        if bot.problem:
            return Content()
        name: str | None = bot.settings.brain
        model = bot.settings.model
        latest = self._bots.runner.current(bot.name)
        if latest and not latest.state.ended:
            name, model = latest.brain, latest.model or model
        elif not name:
            name, usual = await self._services.runs.brains.choose()
            model = model or usual
        account = latest.account if latest and latest.brain == name else ""
        text = " · ".join(filter(None, (words.brain(name, model), account)))
        return Content.assemble((key, "bold $primary"), " ", one_line(text))

    async def _spent(self, bot: Bot) -> Content:
        if bot.problem:
            return Content()
        runner, spending = self._bots.runner, self._services.runs.spending
        today = await spending.today(bot.name, bot.settings.budget)
        lines = [f"Today {today}"]
        if goal := self._bots.records.goal_of(bot.name):
            lines.insert(0, f"Team  {await spending.of_team(runner.team_budget(goal, bot))}")
        elif run := runner.current(bot.name):
            lines.insert(0, f"Run   {BudgetUse(run.tokens, run.cost, run.token_cap, run.usd_cap)}")
        fits = sum(map(len, lines)) + 4 <= self.size.width
        return Content(("    " if fits else "\n").join(lines))

    def _say(self, **texts: Content) -> None:
        for name, widget in self._texts.items():
            widget.show(texts.get(name, ""))
