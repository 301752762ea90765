"""The agents that come with Sweepspace, and those in the app folder's `agents/`."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.core.errors import FileProblem, UserError
from sweepspace_tui.store.package_data import package_yaml
from sweepspace_tui.store.user_files import Document
from sweepspace_tui.system.paths import app_dir

BUILTIN = Path(__file__).parent / "builtin"


@dataclass(frozen=True)
class Catalog:
    agents: dict[str, Agent]
    problems: dict[str, FileProblem]
    """Why a user's file was left out, by the name that its agent would have."""

    def get(self, name: str) -> tuple[str, Agent]:
        """Takes an agent's name, title or command. Returns its name too."""
        wanted = _name(name)
        if wanted in self.problems:
            # Starting the built-in one would quietly drop what the user's file asks for.
            raise self.problems[wanted]
        if wanted in self.agents:
            return wanted, self.agents[wanted]
        for known, agent in self.agents.items():
            if wanted in (_name(agent.title), _name(agent.command)):
                return self.get(known)
        raise UserError(
            f"There is no agent called `{name}`. Use {', '.join(self.agents)}, "
            f"or add a file to {users_folder()}."
        )


def users_folder() -> Path:
    return app_dir() / "agents"


def load_catalog() -> Catalog:
    """Reads the disk. A user's file with a built-in agent's name changes the keys that it gives."""
    agents, problems, seen = dict(_builtin()), {}, dict[str, Path]()
    for file in sorted(users_folder().glob("[!.]*")):
        name = _name(file.stem)
        if file.suffix.lower() not in (".yaml", ".yml"):
            continue
        try:
            if seen.setdefault(name, file) != file:
                raise FileProblem(file, None, f"{seen[name].name} already describes this agent.")
            agents[name] = _read(file, agents.get(name))
        except FileProblem as problem:
            problems[name] = problem
    return Catalog(agents, problems)


def _read(file: Path, builtin: Agent | None) -> Agent:
    document = Document(file)
    data = {} if document.data is None else document.data
    if isinstance(data, dict):
        given = {_name(str(key)) for key, value in data.items() if value is not None}
        base = builtin.model_dump(by_alias=True) if builtin else {"title": file.stem}
        data = {key: value for key, value in base.items() if _name(key) not in given} | {
            key: value for key, value in data.items() if value is not None
        }
    return document.validate(Agent, data)


@functools.cache
def _builtin() -> dict[str, Agent]:
    files = sorted(BUILTIN.glob("*.yaml"))
    return {file.stem: Agent.model_validate(package_yaml(file)) for file in files}


def _name(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.strip().lower())
