"""Try an action against the rules, without running it."""

import json
import sys
from collections.abc import Callable
from typing import Any

from sweepspace_tui.cli.frame import Arguments, argument, command, flag, project, report
from sweepspace_tui.core.actions import Action, Decision, Do, Intent, Shell
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.small_files import cut_lines
from sweepspace_tui.core.text import one_line
from sweepspace_tui.system.paths import app_dir

MAX_LINE = 2_000_000
_SHELLS = ("bash", "powershell")
_FIELD_TYPES = {"text": str, "intent": str, "bot": str, "host": str, "shell": str, "write": bool}


@command(
    argument("text", "TEXT", nargs="?", help="a command, a path or an address"),
    argument("--intent", type=str.lower, choices=list(map(str, Intent))),
    argument("--bot", help="the bot that acts, for rules that name one"),
    argument("--host", help="the site on which a page is used"),
    argument("--shell", type=str.lower, choices=_SHELLS),
    flag("--write", "the file would be changed"),
    flag("--confined", "judge as for a confined shell"),
    flag("--worktree", "judge as if this folder were a task's worktree"),
    flag("--batch", "judge one JSON object for each line of the input"),
)
def check(arguments: Arguments) -> int:
    """Say whether an action would be allowed, asked about or blocked, and by which rule."""
    if arguments.batch and arguments.text is not None:
        arguments.wrong_usage("--batch reads its actions from the input, and takes no TEXT")
    if not arguments.batch and (arguments.text is None or not arguments.intent):
        arguments.wrong_usage("give --intent and TEXT, or --batch")
    judge = _judge(confined=arguments.confined, worktree=arguments.worktree)
    given = {name: getattr(arguments, name) for name in _FIELD_TYPES}
    if arguments.batch:
        return _batch(judge, given)
    decision = judge(given)
    summary = f"{decision.do}: {decision.rule}{' (safety ask)' if decision.safety else ''}"
    report(arguments, _as_json(decision), f"{summary}\n{decision.reason}".rstrip())
    return 0


def _judge(*, confined: bool, worktree: bool) -> Callable[[dict[str, Any]], Decision]:
    from sweepspace_tui.policy.rulebook import Rulebook
    from sweepspace_tui.rules import Scope

    root = project()
    rulebook = Rulebook(root, app_dir())
    for rule in rulebook.in_force_blocking().rules:
        if rule.problem:
            _warn(f"{rule.problem} Until that is mended, whatever it might cover asks.")
        elif rule.ignored:
            _warn(f"{rule.path}, line {rule.line}: ignored, as a project's rules cannot allow.")

    def judge(fields: dict[str, Any]) -> Decision:
        intent = Intent(fields["intent"])
        shell: Shell = fields["shell"] or "bash"
        action = Action(intent, fields["text"], bool(fields["write"]), fields["host"], shell)
        scope = Scope(fields["bot"] or "", root, confined=confined, worktree=worktree)
        return rulebook.judge_blocking(action, scope)

    return judge


def _batch(judge: Callable[[dict[str, Any]], Decision], defaults: dict[str, Any]) -> int:
    """Judges each input line. A bad one also gets a line of output, to keep them aligned."""
    status = 0
    for number, line in enumerate(cut_lines(sys.stdin.buffer, MAX_LINE), 1):
        if len(line) <= MAX_LINE and not line.strip():
            continue
        try:
            answer = _as_json(judge(_fields(line, defaults)))
        except UserError as error:
            status, message = 1, f"line {number}: {error}"
            _warn(message)
            answer = _as_json(Decision(Do.BLOCK, "Not an action", message)) | {"error": message}
        print(json.dumps(answer), flush=True)
    return status


def _fields(line: bytes, defaults: dict[str, Any]) -> dict[str, Any]:
    if len(line) > MAX_LINE:
        raise UserError(f"it is longer than {MAX_LINE:,} bytes.")
    try:
        given = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"this is not JSON in UTF-8 ({error}).") from None
    if not isinstance(given, dict):
        raise UserError('this should be an object, such as {"intent": "shell", "text": "ls"}.')
    fields = defaults | {key.lower(): value for key, value in given.items() if value is not None}
    for name, kind in _FIELD_TYPES.items():
        if fields[name] is None and name in ("intent", "text"):
            raise UserError(f"`{name}` is missing.")
        if fields[name] is not None and not isinstance(fields[name], kind):
            raise UserError(f"`{name}` should be {'a string' if kind is str else 'true or false'}.")
    for name, choices in (("intent", list(Intent)), ("shell", list(_SHELLS))):
        fields[name] = fields[name] and fields[name].strip().lower()
        if fields[name] not in choices and (name == "intent" or fields[name]):
            raise UserError(f"`{name}` should be one of {', '.join(choices)}.")
    return fields


def _as_json(decision: Decision) -> dict[str, object]:
    return {
        "do": decision.do,
        "rule": decision.rule,
        "safety": decision.safety,
        "reason": decision.reason,
        "spans": decision.spans,
        "always": [allowance.label for allowance in decision.allowances],
    }


def _warn(message: str) -> None:
    print(one_line(message), file=sys.stderr)
