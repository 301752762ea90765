"""An action is declared once, and so has its key, its hint, and its line in palette and help."""

import functools
import importlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from textual.actions import parse
from textual.binding import Binding, BindingsMap
from textual.dom import DOMNode
from textual.screen import ModalScreen, Screen

from sweepspace_tui.ui.console.private import LiveBindings, key_name
from sweepspace_tui.ui.keys.editing import EDITS
from sweepspace_tui.ui.keys.groups import GROUP_OF_CLASS, GROUPS, LISTS, WITHOUT_A_CLASS
from sweepspace_tui.ui.keys.keymap import KeyAction, Keymap, Keys
from sweepspace_tui.ui.keys.spelling import key_label, parts, spelt


@dataclass(frozen=True)
class Command:
    keys: str
    """As keys.yaml spells them, with spaces between. Empty for the palette alone."""
    title: str
    """As the palette and help name it: "Start an agent"."""
    action: str
    """A Textual action on the widget that declares it. `check_action` can withdraw it."""
    hint: str = ""
    """A word or two for the hint bar. Without it, the command is not shown there."""
    priority: bool = False
    """Taken before a focused input sees the key."""
    name: str = ""
    """Its name in keys.yaml, if not the action's. An action with arguments goes by its title."""

    @property
    def key_label(self) -> str:
        return key_label(self.keys.partition(" ")[0])


class HasCommands(LiveBindings):
    """Put first among a widget's bases. Its `KEYS` apply while focus is inside it."""

    KEYS: ClassVar[list[Command]] = []

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if (path := f"{cls.__module__}.{cls.__name__}") in GROUP_OF_CLASS:
            _loaded[path] = cls

    def bindings_over(self, stock: BindingsMap) -> BindingsMap:
        kind: type = type(self)
        return BindingsMap.from_keys(stock.key_to_bindings | _bindings(kind, keymap()))


@dataclass(frozen=True)
class BoundCommand:
    """A command, with the widget that it runs on."""

    node: DOMNode
    command: Command
    """Given with its default keys, and kept with those in force."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "command", _in_force(type(self.node), self.command))

    def run(self) -> None:
        self.node.call_later(self.node.app.run_action, self.command.action, self.node)


# A host has one window at a time. Views are imported when first shown, so `_loaded` grows.
_loaded: dict[str, type[HasCommands]] = {}
_overrides: tuple[tuple[tuple[str, Keys], ...], Keys] = ((), ())


def set_overrides(overrides: Mapping[str, Keys], prefixes: Sequence[str]) -> bool:
    """Puts the user's keys in force. Returns whether they have changed."""
    global _overrides
    before, _overrides = _overrides, (tuple(overrides.items()), tuple(prefixes))
    return before != _overrides


def keymap() -> Keymap:
    """The keys in force. It knows every action once `load_all` has run."""
    return _keymap(len(_loaded), _overrides)


def load_all(group: str = "") -> None:
    """Imports the classes of every group, or of one. It blocks: call it in a thread."""
    for path in GROUP_OF_CLASS:
        if group in ("", GROUP_OF_CLASS[path].name):
            importlib.import_module(path.rpartition(".")[0])


def classes_of(group: str) -> tuple[type[HasCommands], ...]:
    return tuple(_loaded[path] for path in list(_loaded) if GROUP_OF_CLASS[path].name == group)


def key_of(name: str) -> str:
    """The label of an action's key, for a sentence. `name` is as in `board.merge`."""
    if name not in keymap().actions:
        load_all(name.partition(".")[0])
    in_force = keymap()
    if keys := in_force.keys(name):
        return key_label(keys[0])
    return f"{key_of('everywhere.palette')} “{in_force.actions[name].title}”"


def with_keys(text: str) -> str:
    """Each `{board.merge}` becomes its key. Only for text of our own."""
    return re.sub(r"\{(\w+\.\w+)\}", lambda found: key_of(found[1]), text)


def available_commands(screen: Screen[Any]) -> list[BoundCommand]:
    """The commands that can run now, from the focused widget outwards."""
    found = []
    for node in (screen.focused or screen).ancestors_with_self:
        for _, command in declared(type(node)):
            _, name, parameters = parse(command.action)
            if node.check_action(name, parameters):
                found.append(BoundCommand(node, command))
        if isinstance(node, ModalScreen):
            break
    return found


def passed_on_as(key: str, screen: Screen[Any]) -> str | None:
    """The key of lists that `key` stands for, where no command has it. Both are Textual's names."""
    in_force = keymap()
    for name, (stock, _) in LISTS.items():
        if key != stock and key in map(textual_name, in_force.keys(f"lists.{name}")):
            taken = (each for it in available_commands(screen) for each in it.command.keys.split())
            return None if key in map(textual_name, taken) else stock
    return None


@functools.lru_cache(2)
def editing_bindings(is_box: bool, in_force: Keymap) -> BindingsMap:
    """For a `TextArea` or an `Input`, in place of its own. Those that are keys of lists stay."""
    from textual.widgets import Input, TextArea

    of_lists = {key for key, _ in LISTS.values()}
    stock = BindingsMap((TextArea if is_box else Input).BINDINGS).key_to_bindings
    bindings = {key: stock[key] for key in of_lists & stock.keys()}
    for name, edit in EDITS.items():
        if action := edit.in_box if is_box else edit.in_line:
            for key in map(textual_name, in_force.keys(f"text.{name}")):
                bindings[key] = [Binding(key, action, show=False)]
    return BindingsMap.from_keys(bindings)


def declared(kind: type) -> list[tuple[type, Command]]:
    """The commands of a class, then those of its bases."""
    bases = (base for base in kind.__mro__ if issubclass(base, HasCommands))
    return [(base, command) for base in bases for command in vars(base).get("KEYS", [])]


@functools.cache
def action_of(kind: type, keys: str, action: str) -> KeyAction | None:
    """A command's action in keys.yaml. One that only rewords a base's shares its action."""
    for owner, command in reversed(declared(kind)):
        group = GROUP_OF_CLASS.get(f"{owner.__module__}.{owner.__name__}")
        if group and (command.keys, command.action) == (keys, action):
            name = command.name or (action if action.isidentifier() else _as_name(command.title))
            return KeyAction(group, name, command.title, tuple(map(spelt, keys.split())))
    return None


def _as_name(title: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", title.lower()))


def _in_force(kind: type, command: Command) -> Command:
    if (action := action_of(kind, command.keys, command.action)) is None:
        return command
    return replace(command, keys=" ".join(keymap().keys(action.name)), name=action.name)


@functools.lru_cache(1)
def _keymap(classes: int, overrides: tuple[tuple[tuple[str, Keys], ...], Keys]) -> Keymap:
    actions = [
        KeyAction(GROUPS[group], name, title, tuple(keys.split()))
        for group, own in WITHOUT_A_CLASS.items()
        for name, (keys, title) in own.items()
    ]
    kinds: list[type] = [_loaded[path] for path in GROUP_OF_CLASS if path in _loaded]
    for kind in kinds:
        own = vars(kind).get("KEYS", [])
        actions += filter(None, (action_of(kind, each.keys, each.action) for each in own))
    first = {action.name: action for action in reversed(actions)}
    order = list(GROUPS.values())
    actions.sort(key=lambda action: order.index(action.group))
    return Keymap([first[action.name] for action in actions], dict(overrides[0]), overrides[1])


@functools.lru_cache(64)
def _bindings(kind: type, in_force: Keymap) -> dict[str, list[Binding]]:
    """Textual's bindings for a class. Its own keys override its bases'."""
    bindings: dict[str, list[Binding]] = {}
    owners: dict[str, type] = {}
    for owner, command in declared(kind):
        for key in map(textual_name, _in_force(kind, command).keys.split()):
            if owners.setdefault(key, owner) is owner:
                binding = Binding(key, command.action, show=False, priority=command.priority)
                bindings.setdefault(key, []).append(binding)
    return bindings


def textual_name(key: str) -> str:
    held, last = parts(key)
    return "+".join([*sorted(held), key_name(last) if len(last) == 1 else last])
