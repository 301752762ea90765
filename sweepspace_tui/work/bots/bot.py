"""What a bot's file says."""

import difflib
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.rules.written import slug
from sweepspace_tui.sessions.headless.spec import Budget
from sweepspace_tui.store.user_models import UserModel

Home = Literal["project", "personal"]

PLACES = {"this-pc": "This PC", "read-only": "Read only", "own-computer": "Its own computer"}
BRAINS = {"claude-code": "Claude Code", "opencode": "OpenCode"}

_SPELLINGS = {"its-own-computer": "own-computer", "readonly": "read-only", "claude": "claude-code"}
_LIMITS = ["where", "tools", "budget"]


def _word(value: object) -> object:
    """Normalizes a value: `Read only` and `read_only` become `read-only`."""
    return _SPELLINGS.get(slug(value), slug(value)) if isinstance(value, str) else value


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


ToolName = Annotated[Literal["shell", "files", "browser", "desktop", "mcp"], BeforeValidator(_word)]


class FrontMatter(UserModel):
    name: str = Field(default="", max_length=60)
    description: str = ""
    where: Annotated[Literal["this-pc", "own-computer", "read-only"], BeforeValidator(_word)] = (
        "this-pc"
    )
    tools: Annotated[list[ToolName], BeforeValidator(_words)] = Field(default=["shell", "files"])
    brain: Annotated[Literal["claude-code", "opencode"], BeforeValidator(_word)] | None = None
    model: str | None = None
    budget: Budget = Field(default_factory=Budget)
    ceo: bool = False

    @model_validator(mode="before")
    @classmethod
    def _without_foreign_keys(cls, data: Any) -> Any:
        """Drops keys that are not ours. A misspelt limit is kept, so that it is reported."""
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if (word := slug(str(key))) in cls.model_fields
            or difflib.get_close_matches(word, _LIMITS, cutoff=0.8)
            or word.replace("-", "_") in Budget.model_fields
        }


@dataclass(frozen=True)
class Bot:
    name: str
    """Its file's name as a slug, such as `ci-doctor`."""
    home: Home
    path: Path
    text: str = ""
    """The whole file, without a byte order mark or CRLF."""
    settings: FrontMatter = field(default_factory=FrontMatter)
    role: str = ""
    problem: FileProblem | None = field(default=None, compare=False)
    hides: Path | None = None
    """Another file of the same name, which is not used."""
    shares_title: bool = False
    """Another bot, a crew role or the user goes by the title in its file."""

    @property
    def written_title(self) -> str:
        return " ".join(self.settings.name.split()) or self.name

    @property
    def title(self) -> str:
        """The name that the user sees, which nobody else has."""
        return f"{self.written_title} ({self.name})" if self.shares_title else self.written_title

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def cautions(self) -> list[str]:
        """Warnings about settings in its file that cannot work."""
        if "desktop" in self.settings.tools and self.settings.where != "own-computer":
            return ["It has no Desktop, which needs Its own computer."]
        return []
