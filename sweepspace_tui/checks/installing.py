"""What an install runs, and when it has to run again."""

import functools
import json
import re
from collections.abc import Sequence

from sweepspace_tui.checks.commands import split_folder, words_in
from sweepspace_tui.checks.config import SweepConfig
from sweepspace_tui.sandbox.files import Files, digest_of

_DEPENDENCIES = re.compile(
    r"""(?:^|/)(?:
        [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]+\.(txt|in)
      | pyproject\.toml | setup\.(py|cfg) | Pipfile | environment\.ya?ml | \.python-version
      | package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-(lock|workspace)\.yaml | \.npmrc
      | \.yarnrc(\.yml)? | [^/]+\.lockb? | go\.(mod|sum) | Cargo\.toml | Gemfile | composer\.json
      | pom\.xml | [^/]+\.(gradle|gradle\.kts|csproj|gemspec) | mix\.exs | pubspec\.yaml
      | \.pre-commit-config\.yaml | trunk\.yaml
    )$""",
    re.VERBOSE,
)
_GET_TRUNK = "command -v trunk || npm install --global --fetch-retries=0 @trunkio/launcher"
# The image's package lists are as old as the image.
_FRESH_LISTS = "apt-get update -qq || true"


def install_commands(config: SweepConfig) -> list[str]:
    """The project's install commands, after any that fetch Trunk or apt's lists."""
    lines = (split_folder(line)[1] for line in (*config.install, *config.check))
    programs = {word for line in lines for word in line.split()[:1]}
    first = [_FRESH_LISTS] if {"apt", "apt-get"} & words_in(config.install) else []
    gets_trunk = any("trunk" in line and line.split()[0] != "trunk" for line in config.install)
    first += [_GET_TRUNK] if "trunk" in programs and not gets_trunk else []
    return [*first, *config.install]


def install_key(commands: Sequence[str], files: Files) -> str:
    named = words_in(commands)
    names = [n for n in files if n in named or _is_dependency_file(n)] if commands else []
    return digest_of(json.dumps([commands, sorted((n, files[n].digest) for n in names)]).encode())[
        :12
    ]


@functools.lru_cache(maxsize=200_000)
def _is_dependency_file(name: str) -> bool:
    return bool(_DEPENDENCIES.search(name))
