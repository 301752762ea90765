"""Blocks what a bot's mode or missing tools forbid. No rule or answer overrides this."""

from sweepspace_tui.core.actions import Action, Decision, Do, Intent
from sweepspace_tui.rules.concerns import Concern, Effects, Span, merged
from sweepspace_tui.rules.places import ScopePaths
from sweepspace_tui.rules.scope import NOT_ON_THIS_PC, TEAM_FOLDER, Scope

_READ_ONLY = "Read only"
_NO_CODE_EDITS = "No code edits"
_SENDING = (Concern.UPLOAD, Concern.SUBMIT, Concern.SITE_DELETE, Concern.PAYMENT, Concern.MCP)


def rules_out_anything(scope: Scope) -> bool:
    return scope.keeps_code or not (scope.shell and scope.files) or bool(scope.own_computer)


def refusal(action: Action, effects: Effects, places: ScopePaths) -> Decision | None:
    scope = places.scope
    is_command, is_file = action.intent is Intent.SHELL, action.intent is Intent.FILE
    if is_command and not scope.shell:
        reason = "The user has given you no shell. Say in your answer what should be run."
        return Decision(Do.BLOCK, "Shell is off", reason)
    if scope.own_computer and (is_command or is_file) and not action.on_own_computer:
        if is_command or scope.files or not action.write:
            return Decision(Do.BLOCK, NOT_ON_THIS_PC, _equivalent(action, scope))
        return Decision(Do.BLOCK, "Files is off", "The user has given you no files to change.")
    shared = is_file and _is_team_document(effects, places)
    if not scope.files and not shared and (is_file or effects.writes):
        reason = f"The user has given you no files, apart from those in {TEAM_FOLDER}/."
        return Decision(Do.BLOCK, "Files is off", reason, spans=merged(effects.writes))
    if not scope.keeps_code:
        return None
    rule = _READ_ONLY if scope.read_only else _NO_CODE_EDITS
    if is_command and not (scope.confined or scope.own_computer):
        reason = (
            "This role may not change the project, and commands cannot be confined here, so it "
            "has no shell. Use the tools that read and search files."
        )
        return Decision(Do.BLOCK, rule, reason)
    spans = _changes(effects, allowed=() if scope.read_only else _SENDING)
    if not (spans or (is_file and action.write)) or (shared and not scope.read_only):
        return None
    reason = (
        "This role changes nothing."
        if scope.read_only
        else f"You may change only documents in {TEAM_FOLDER}/, with your write and edit tools."
    )
    reason += " Say in your answer what should be changed."
    return Decision(Do.BLOCK, rule, reason, spans=merged(spans))


def _equivalent(action: Action, scope: Scope) -> str:
    if action.intent is Intent.SHELL:
        instead = "Call `computer_shell` with the same command."
    elif action.write:
        instead = "Call `computer_write` or `computer_edit`."
    else:
        instead = "Call `computer_read`" + (
            ", or search with `computer_shell`." * scope.shell or "."
        )
    return (
        f"This tool acts on the user's PC, and you work on your own computer. {instead} The "
        f"project is {scope.own_computer} there."
    )


def _is_team_document(effects: Effects, places: ScopePaths) -> bool:
    """Whether the real path is in the team's folder. A link out of it does not count."""
    team = f"{places.folder}/{TEAM_FOLDER}"
    return bool(effects.paths) and all(
        places.within(path, team) is not None for path, _ in effects.paths
    )


def _changes(effects: Effects, allowed: tuple[Concern, ...]) -> list[Span]:
    return effects.writes + [
        each.span
        for each in effects.findings
        if each.write or (each.concern.changes and not each.path and each.concern not in allowed)
    ]
