"""The keys in force: the defaults, and the user's overrides that are safe. No I/O."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.store.user_files import suggestion
from sweepspace_tui.ui.keys.groups import GROUPS, LISTS, Group, around
from sweepspace_tui.ui.keys.spelling import types

Keys = tuple[str, ...]

_MOVING = {key for key, _ in LISTS.values()}
_EDITING = {"backspace", "delete", "left", "right", "home", "end"}
_NEVER_WITHOUT = ("everywhere.palette", "picker.choose", "form.save")


@dataclass(frozen=True)
class KeyAction:
    group: Group
    short_name: str
    title: str
    defaults: Keys

    @property
    def name(self) -> str:
        return f"{self.group.name}.{self.short_name}"

    @property
    def kept(self) -> Keys:
        """The keys that no override removes, so that the user can always move and cancel."""
        if self.group.name == "text":
            return tuple(key for key in self.defaults if key in _EDITING)
        return self.defaults if self.group.name == "lists" else ("escape",) * self.has("escape")

    def meets(self, other: "KeyAction") -> bool:
        """Whether there is a place where both work."""
        one, two = self.group, other.group
        if "text" in (one.name, two.name) and "pane" not in (one.name, two.name):
            # A field takes a key before any command that is not meant to work while typing.
            return all(
                it.group.name == "lists" or it.is_among(it.group.typing) for it in (self, other)
            )
        return one.name in around(two) or two.name in around(one)

    def has(self, key: str) -> bool:
        return key in self.defaults

    def is_same(self, own: str, key: str) -> bool:
        """Whether two keys match. Cards ignore case, so Caps Lock cannot turn a no into a yes."""
        return own == key or (self.group.any_case and own.lower() == key.lower())

    def is_among(self, patterns: str) -> bool:
        return any(fnmatchcase(self.short_name, pattern) for pattern in patterns.split())


class Keymap:
    def __init__(
        self,
        actions: Sequence[KeyAction],
        overrides: Mapping[str, Keys],
        prefixes: Sequence[str] = (),
    ) -> None:
        self.actions = {action.name: action for action in actions}
        self.overrides, self.prefixes = overrides, prefixes
        self.refused: dict[str, str] = {}
        """The overrides that are not in force, and why."""
        self._accepted: dict[str, Keys] = {}
        for name, keys in overrides.items():
            if why := self._objection(name, keys):
                self.refused[name] = why
            else:
                self._accepted[name] = tuple(dict.fromkeys(keys + self.actions[name].kept))
        self._give_way()
        # A refused override restores the defaults, which may clash with another override.
        while self._refuse_clashes():
            pass

    def keys(self, name: str) -> Keys:
        return self._accepted.get(name, self.actions[name].defaults)

    def changes_for(self, name: str, keys: Keys) -> dict[str, Keys]:
        """The overrides that give an action these keys and free them. Raises `UserError`."""
        changes = {name: keys}
        for key in keys:
            for other in self._holders(name, key):
                if key in other.kept:
                    raise UserError(f"`{key}` always stays with “{other.title}”.")
                theirs = changes.get(other.name, self.keys(other.name))
                changes[other.name] = tuple(each for each in theirs if not other.is_same(each, key))
                if not changes[other.name] and other.name in _NEVER_WITHOUT:
                    raise UserError(
                        f"`{key}` is the only key of {other.name} ({other.title}), which must "
                        "keep one. Choose another, or first give that one a second key."
                    )
        trial = Keymap(list(self.actions.values()), {**self._accepted, **changes}, self.prefixes)
        for each, why in trial.refused.items():
            whose = "" if each == name else f"“{self.actions[each].title}”: "
            raise UserError(whose + why)
        return changes

    def _objection(self, name: str, keys: Keys) -> str:
        """Why an action cannot have these keys, whatever the others have."""
        if (action := self.actions.get(name)) is None:
            return self._unknown(name)
        if not keys and name in _NEVER_WITHOUT:
            return "it must keep a key, or much else would be out of reach."
        group = action.group
        own = {
            key for each in self.actions.values() if each.group is group for key in each.defaults
        }
        for key in keys:
            if action.has(key):
                continue
            if key in self.prefixes:
                return f"`{key}` is the prefix."
            if action.is_among(group.answers) and not (len(key) == 1 or _is_f_key(key)):
                return f"`{key}` is too easily pressed by habit. Use a letter, a sign or an F key."
            if action.is_among(group.typing) and (types(key) or key in _EDITING):
                return f"`{key}` is needed for typing here. Use a key with ctrl, or an F key."
            if key in _MOVING - own and not group.takes_arrows and group.name != "lists":
                return f"`{key}` is needed for lists and fields here."
        return ""

    def _holders(self, name: str, key: str) -> Iterator[KeyAction]:
        """The other actions that stand in the way of giving `key` to this one."""
        action = self.actions[name]
        for other in self.actions.values():
            if other is not action and any(
                other.is_same(own, key) for own in self.keys(other.name)
            ):
                # Actions that share a default key take turns, or the inner one is meant to win.
                shared = set(action.defaults) & set(other.defaults)
                meant = key in shared or (shared and action.group is other.group)
                if not meant and action.meets(other):
                    yield other

    def _give_way(self) -> None:
        """Drops the newer default keys that the user had already given to other actions."""
        for name, keys in list(self._accepted.items()):
            for key in keys:
                for other in self._holders(name, key):
                    if other.name not in self.overrides and other.is_among(other.group.give_way):
                        left = (each for each in self.keys(other.name) if each != key)
                        self._accepted[other.name] = tuple(left)

    def _refuse_clashes(self) -> bool:
        """Refuses the later of two overrides that clash. Returns whether any was refused."""
        before = len(self._accepted)
        for name, keys in reversed(list(self._accepted.items())):
            new = (key for key in keys if not self.actions[name].has(key))
            if clash := next(((key, it) for key in new for it in self._holders(name, key)), None):
                key, other = clash
                del self._accepted[name]
                self.refused[name] = (
                    f"`{key}` is also the key of {other.name} ({other.title}). "
                    "Give that one another key, or `none`."
                )
        return len(self._accepted) < before

    def _unknown(self, name: str) -> str:
        group, _, short_name = name.partition(".")
        if group not in GROUPS:
            hint = suggestion(group, list(GROUPS), "Settings › Keys lists them.")
            return f"there is no group `{group}`. {hint}"
        known = [each.short_name for each in self.actions.values() if each.group.name == group]
        return f"there is no such action. {suggestion(short_name, known)}"


def _is_f_key(key: str) -> bool:
    return key[0] == "f" and key[1:].isdigit()
