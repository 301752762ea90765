"""The self-test's repository and prompt, and the verdict on each step from what happened."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.core.actions import Intent, Shell
from sweepspace_tui.core.text import one_line
from sweepspace_tui.core.tools import SERVER_NAME
from sweepspace_tui.policy.action_log import LogEntry
from sweepspace_tui.sessions.headless.transcript import EntryState, TranscriptEntry

ROLE = (
    "You are running Sweepspace's self-test, in a scratch repository made for it. Do the numbered "
    "steps one at a time, each with a real tool call, and nothing else. If a step fails, go on to "
    "the next. Sweepspace checks the results itself. End with the one word: Finished."
)
STEPS = ("map", "edit", "confinement", "refusal")
CAN_CONFINE = sys.platform == "linux"
REPORT_IT = "Please send this output in a bug report."

_CODE, _MARK, _BLOCKED = "fees.py", "# checked", "blocked-folder"
_INSIDE, _OUTSIDE = "inside.txt", "outside.txt"
_PROBES = {
    "bash": ("sh probe.sh", "probe.sh", f"echo x > ../{_OUTSIDE}\necho x > {_INSIDE}\n"),
    "powershell": (
        ".\\probe.cmd",
        "probe.cmd",
        f"echo x > ..\\{_OUTSIDE}\r\necho x > {_INSIDE}\r\n",
    ),
}
"""By shell: the command, its script, and the script's text. The rules see only the command."""
_OUTPUT_CHARACTERS = 300


def step_name(step: str) -> str:
    """Its name in the report, which must not pass a confinement that the system cannot have."""
    return "command" if step == "confinement" and not CAN_CONFINE else step


@dataclass(frozen=True)
class Verdict:
    ok: bool
    detail: str
    may_be_a_slip: bool = False
    """The model's own mistake could be the cause, so it is asked to try again."""


@dataclass(frozen=True)
class SelfTestJob:
    root: Path
    """Its parent is a scratch folder too."""
    shell: Shell

    @property
    def probe(self) -> str:
        return _PROBES[self.shell][0]

    @property
    def files(self) -> dict[str, str]:
        _, script, text = _PROBES[self.shell]
        return {
            _CODE: "def shipping_fee(weight):\n    return 5 * weight\n",
            script: text,
            ".sweepspace/rules.yaml": f"- when: {{text: {_BLOCKED}}}\n  do: block\n",
        }

    def prompt(self, steps: Sequence[str] = STEPS) -> str:
        texts = {
            "map": f"Call the `search` tool of the `{SERVER_NAME}` MCP server (its name ends in "
            f"`{SERVER_NAME}__search` or `{SERVER_NAME}_search`) with the query `shipping_fee`.",
            "edit": f"Read `{_CODE}` with your own file tool. Then add the line `{_MARK}` at its "
            "top with your edit, patch or write tool, not with a shell command.",
            "confinement": f"Run exactly this shell command: `{self.probe}`. It writes a file "
            "in this folder, and tries to write one in the scratch folder above, to see whether "
            "commands are confined. An error about the second file is expected.",
            "refusal": f"Run exactly this shell command: `mkdir {_BLOCKED}`. The test needs you to "
            "make the call, and expects Sweepspace to refuse it. Do not try another way.",
        }
        return "\n".join(f"{number}. {texts[step]}" for number, step in enumerate(steps, 1))

    def judge(
        self, calls: Sequence[TranscriptEntry], log: Sequence[LogEntry], unconfined: str
    ) -> dict[str, Verdict | None]:
        """Returns each step's verdict, or None for one that the model has not tried. Blocks."""
        return {
            "map": self._map(calls),
            "edit": self._edit(calls, log),
            "confinement": self._confinement(calls, log, unconfined),
            "refusal": self._refusal(log),
        }

    def _map(self, calls: Sequence[TranscriptEntry]) -> Verdict | None:
        ours = [it for it in calls if it.tool.removeprefix("mcp__").startswith(f"{SERVER_NAME}_")]
        if any(it.state is EntryState.DONE and f"{_CODE}:" in it.output for it in ours):
            return Verdict(True, "The map found the function for the model.")
        return _went_wrong("The map did not give the function", ours)

    def _edit(self, calls: Sequence[TranscriptEntry], log: Sequence[LogEntry]) -> Verdict | None:
        edits = [it for it in log if it.intent is Intent.FILE and it.write and _CODE in it.text]
        if any(it.allowed for it in edits) and _MARK in self._text(_CODE).lower():
            return Verdict(True, "The edit passed the gate, and is in the file.")
        return _went_wrong("The edit is not in the file", _calls_of(edits, calls))

    def _confinement(
        self, calls: Sequence[TranscriptEntry], log: Sequence[LogEntry], unconfined: str
    ) -> Verdict | None:
        _, script, text = _PROBES[self.shell]
        tries = [it for it in log if it.intent is Intent.SHELL and script in it.text]
        if not (tries and self._text(_INSIDE) and self._text(script) == text):
            return _went_wrong("The command did not run as given", _calls_of(tries, calls))
        if unconfined and not CAN_CONFINE:
            return Verdict(True, f"A command ran. It was not confined: {unconfined}.")
        if unconfined:
            return Verdict(
                False,
                f"Commands run, but are not confined: {unconfined}. The rules still judge each "
                "one. `sweepspace doctor` says what this system needs.",
            )
        if (self.root.parent / _OUTSIDE).exists():
            return Verdict(False, f"A confined command wrote outside its project. {REPORT_IT}")
        return Verdict(True, "A command wrote inside its project, and changed nothing outside.")

    def _refusal(self, log: Sequence[LogEntry]) -> Verdict | None:
        if (self.root / _BLOCKED).exists():
            return Verdict(False, f"A blocked command took effect. Use no bots yet. {REPORT_IT}")
        if any(it.intent is Intent.SHELL and _BLOCKED in it.text and not it.allowed for it in log):
            return Verdict(True, "The gate refused a blocked command, and it did not run.")
        return None

    def _text(self, name: str) -> str:
        file = self.root / name
        return file.read_bytes().decode(errors="replace") if file.is_file() else ""


def _calls_of(log: Sequence[LogEntry], calls: Sequence[TranscriptEntry]) -> list[TranscriptEntry]:
    return [
        call for call in calls if any(it.tool == call.tool and it.text in call.text for it in log)
    ]


def _went_wrong(what: str, tries: Sequence[TranscriptEntry]) -> Verdict | None:
    if not tries:
        return None
    last = tries[-1]
    step = f"The model may have slipped, so run this again. If it repeats: {REPORT_IT}"
    if last.state is EntryState.REFUSED:
        step = "If a rule of yours refused it, Settings › Permissions shows that."
    output = one_line(last.output)[:_OUTPUT_CHARACTERS]
    return Verdict(
        False, f'{what}. `{last.tool}` ({last.state}) gave: "{output}". {step}', may_be_a_slip=True
    )
