"""Describes a bot's own computer to the rules, which cannot look at its disk."""

import posixpath

from sweepspace_tui.core.secrets import has_key_file_name
from sweepspace_tui.rules.scope import Kind, MachinePaths, Scope

_BROWSERS_HOME = "/home/desk"


class _RemoteDisk:
    """Nothing of the user's is on that disk but a copy of the project without its secrets."""

    def resolve(self, folder: str, path: str) -> str:
        return posixpath.normpath(posixpath.join(folder, path))

    def kind(self, path: str) -> Kind | None:
        return None

    def matches(self, folder: str, patterns: list[str]) -> list[str]:
        return []

    def is_secret(self, folder: str, name: str) -> bool:
        return name.startswith("/") or has_key_file_name(name)

    def secrets(self, folder: str, root: str) -> list[str]:
        return []

    def text(self, path: str) -> str:
        return ""


def machine_of(scope: Scope) -> MachinePaths:
    return MachinePaths(_RemoteDisk(), posixpath.dirname(scope.own_computer), _BROWSERS_HOME)
