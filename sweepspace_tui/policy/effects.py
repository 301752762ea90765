"""What an action would touch, for those who need to know more than its verdict."""

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.policy.paths import this_machine
from sweepspace_tui.rules.concerns import Concern, Effects, Reach
from sweepspace_tui.rules.places import ScopePaths
from sweepspace_tui.rules.scope import Scope
from sweepspace_tui.system.paths import app_dir

_DESTROYING = (Concern.DELETE, Concern.DISCARD, Concern.WIPE, Concern.UNREADABLE)


def effects_of(action: Action, scope: Scope) -> tuple[ScopePaths, Effects]:
    """Of a command or a file's edit. Blocks."""
    places, effects = ScopePaths(scope, this_machine(app_dir())), Effects()
    cwd = places.locate((action.cwd or ".").replace("\\", "/"), places.folder)
    if action.intent is Intent.SHELL:
        # The parsers are slow to load.
        from sweepspace_tui.rules.shell.reading import find_effects

        find_effects(action.text, action.shell, cwd, places, effects)
    elif action.intent is Intent.FILE and action.write:
        places.touch(action.text.strip().replace("\\", "/"), cwd, "write", (0, 0), effects)
    return places, effects


def losses_of(action: Action, scope: Scope) -> set[str]:
    """The paths in the run's folder that a command may destroy. "" is all of them. Blocks."""
    places, effects = effects_of(action, scope)
    paths = effects.removals + [
        each.path or places.folder
        for each in effects.findings
        if each.concern in _DESTROYING and each.reach not in (Reach.TEMP, Reach.READING)
    ]
    if paths:
        # `mv notes.txt build && rm -r build` loses a file that is not in `build` yet.
        writes = set(effects.writes)
        paths += [path for path, span in effects.paths if span in writes]
    names = (places.within(path, places.folder) for path in paths)
    return {name for name in names if name is not None}
