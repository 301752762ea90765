"""The rows of `runners.toml`."""

import re
import tomllib
from functools import cache
from importlib import resources

from pydantic import BaseModel, Field

# What may stand before a runner's name, such as `CI=1 uv run --frozen`.
_LAUNCHERS = re.compile(
    r"(\w+=\S*\s+|(env|cross-env|npx|bunx|c8|nyc|(uv|poetry|pdm) run|(pnpm|bundle) exec)"
    r"(\s+--?[\w=-]+)*\s+)*"
)


class Convention(BaseModel):
    ecosystem: str
    file: re.Pattern[str]
    condition: str = Field("", alias="if")
    command: str
    scripts: bool = False
    install: str = ""


class Runner(BaseModel):
    starts: re.Pattern[str]
    format: str
    options: str = ""
    variables: dict[str, str] = {}
    reports: str = ""
    no_tests: int = 0
    failure: int | None = None
    python: bool = False
    keeps: str = ""
    section: str = ""
    passed: str = ""
    skipped: str = ""
    failed: str = ""


class Table(BaseModel):
    tests: re.Pattern[str]
    manifests: re.Pattern[str]
    prose: re.Pattern[str]
    defines: re.Pattern[str]
    skips: re.Pattern[str]
    inline: dict[str, re.Pattern[str]]
    settings: dict[str, re.Pattern[str]]
    convention: list[Convention]
    runner: list[Runner]

    def runner_of(self, line: str) -> Runner | None:
        """The runner that would get options put at the end of this shell line, if it is known."""
        last = line.rpartition("&&")[2].strip()
        if re.search(r"[|;<>&#`\n]|\$\(", last):
            return None
        launchers = _LAUNCHERS.match(last)
        last = last[launchers.end() if launchers else 0 :]
        return next((it for it in self.runner if it.starts.match(last)), None)


@cache
def table() -> Table:
    text = resources.files(__package__).joinpath("runners.toml").read_text("utf-8")
    return Table.model_validate(tomllib.loads(text))
