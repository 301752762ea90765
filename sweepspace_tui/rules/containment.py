"""Decides which findings need no card, because confinement holds them or they can be undone."""

from sweepspace_tui.rules.concerns import Concern, Finding, Reach
from sweepspace_tui.rules.places import ScopePaths


def is_contained(findings: list[Finding], places: ScopePaths, *, has_strict_rules: bool) -> bool:
    """Whether all of them are. What a yes to one opens, the whole line would get."""
    for each in findings:
        if each.reach is Reach.ANYWHERE or not _is_contained(each, places):
            return False
    # An unreadable line could be the very command that a written rule asks for or blocks.
    return not (has_strict_rules and any(it.concern is Concern.UNREADABLE for it in findings))


def _is_contained(finding: Finding, places: ScopePaths) -> bool:
    scope, reach = places.scope, finding.reach
    if reach is Reach.TEMP:
        return True
    if finding.concern is Concern.UNREADABLE:
        # In the checkout it could destroy commits and stashes, which no checkpoint holds.
        return scope.confined and (scope.worktree or scope.keeps_code or reach is Reach.READING)
    if scope.keeps_code or not scope.worktree:
        return False
    # The folder itself holds `.git`, without which nothing can be put back.
    if finding.path and not places.within(finding.path, places.folder):
        return False
    if scope.confined:
        # To be deleted, a secret file must lose its mask, and then the line could read it.
        return not (finding.path and places.secrets(finding.path))
    return reach is Reach.FOLDER
