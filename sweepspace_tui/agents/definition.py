"""What an agent's data file holds. `docs/agent-files.md` describes it for people."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, JsonValue, model_validator

from sweepspace_tui.agents.templates import placeholders
from sweepspace_tui.installs.packages import InstallSpec, Version
from sweepspace_tui.store.user_models import AnyCase, OneOrMany, UserModel
from sweepspace_tui.terminal.win32_input import ShiftEnter

HookMoment = Literal["start", "prompt", "pre-edit", "post-tool", "tool-failed", "stop", "subagent"]
State = Literal["starting", "working", "waiting", "idle"]
T = TypeVar("T")

# Only these stay the same from launch to launch, as what is in the agent's own config must.
_LASTING = ("hook", "python", "relay", "edit_tools", "writing_tools", "data")
# Other users can read a command line, and Windows cuts one at a newline.
_PUBLIC = (*_LASTING, "files", "mcp_url", "hook_url", "briefing")
_OF_CONTEXT = ("context", "each_rules_file", "each_skill", "skills_hold_commands")
_PRIVATE = (*_PUBLIC, "token", "instructions", "no_proxy", *_OF_CONTEXT)


def _using(allowed: Iterable[str]) -> AfterValidator:
    def check(value: T) -> T:
        if unknown := sorted(placeholders(value) - set(allowed)):
            known = ", ".join(f"<{name}>" for name in allowed)
            raise ValueError(f"<{unknown[0]}> cannot be used here. Use {known}")
        return value

    return AfterValidator(check)


def _one_line(word: str) -> str:
    if re.search(r"[\0\r\n]", word):
        raise ValueError("an argument must be one line. Put long text in `files`")
    return word


def _pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"this is not a regular expression ({error})") from None
    return pattern


Word = Annotated[str, AfterValidator(_one_line)]
Words = OneOrMany[Word]
Pattern = Annotated[str, AfterValidator(_pattern)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Content = str | dict[str, JsonValue]
"""A mapping is written as JSON."""


class Wiring(UserModel):
    """What one launch is given, so that it reaches our tools and hooks."""

    arguments: Annotated[Words, _using(_PUBLIC)] = Field(default_factory=list)
    map_arguments: Annotated[Words, _using(_PUBLIC)] = Field(default_factory=list)
    """Left out when the map is switched off for this agent."""
    environment: Annotated[dict[Variable, Content], _using(_PRIVATE)] = Field(default_factory=dict)
    own_settings: Word | None = None
    """A JSON file of the agent's whose `env` overrides its environment, and may set a proxy."""
    files: Annotated[dict[FileName, Content], _using(_PRIVATE)] = Field(default_factory=dict)


class ConfigEntry(UserModel):
    """What an agent with no per-launch way needs in its own config."""

    file: Word
    json_key: OneOrMany[str] = Field(default_factory=list)
    """Where in a JSON file `content` goes. Without it, a JSON file is all ours."""
    content: Annotated[Content, _using(_LASTING)]

    @model_validator(mode="after")
    def _can_be_found_again(self) -> Self:
        # Removing an entry finds it by the relay's name, which both placeholders hold.
        tables = self.content.split("[[")[1:] if isinstance(self.content, str) else [self.content]
        if not tables or not all(placeholders(table) & {"hook", "relay"} for table in tables):
            raise ValueError("`content` is JSON or [[TOML tables]], each with <hook> or <relay>")
        return self


class NamesInConfig(UserModel):
    files: Words
    """JSON or TOML. The first that has the key counts."""
    key: Words


class Reads(UserModel):
    """What the agent finds by itself, and so is not given. Paths start in its working folder."""

    rules: Words = Field(default_factory=list)
    more_rules: NamesInConfig | None = None
    """Where its user can name further files."""
    first_only: bool = False
    imports: bool = False
    """It follows `@path` in them."""
    skills: Words = Field(default_factory=list)
    """Folders, the one that wins first."""
    loose_headers: bool = False
    slash_commands: bool = False
    """It loads a skill of its own at `/name`."""
    once: bool = False
    """A resumed conversation still has what it was given, and is not given it anew."""


class Hook(UserModel):
    moment: Annotated[HookMoment, AnyCase] = Field(alias="is")
    reply: Annotated[dict[str, JsonValue] | None, _using(["text"])] = None
    """The JSON that carries `<text>` to the model, if the agent takes any at this moment."""
    instructs: bool = False
    """For an agent that ignores an MCP server's instructions: the first reply holds them."""


class LimitFields(UserModel):
    used_percent: Word
    minutes: Word
    resets_at: Word


class UsageFields(UserModel):
    """Where a JSON record holds what one request used. Each is a path, such as `usage.input`."""

    source: Annotated[Literal["transcript", "hook"], AnyCase] = Field(alias="from")
    """The lines of the file that its hooks name as `transcript_path`, or what they post."""
    subagents: Words = Field(default_factory=list)
    """Patterns for further files, in the folder that is named like the transcript."""
    id: Word
    at: Word = ""
    input: Words
    """These add up to all that was read, the cached part included."""
    output: Words
    cache_read: Word = ""
    cache_write: Word = ""
    cache_write_1h: Word = ""
    cost: Word = ""
    model: Word = ""
    """For an agent that reports no cost."""
    limits: list[LimitFields] = Field(default_factory=list)


class StateRule(UserModel):
    """Applies when all that it gives is true."""

    state: Annotated[State, AnyCase] = Field(alias="is")
    screen: Pattern | None = None
    title: Pattern | None = None
    message: Pattern | None = None
    """The words of its last OSC 7501 report."""
    printing: bool | None = None
    takes_paste: bool | None = None
    """Whether bracketed paste is on."""
    reported: bool | None = None
    """Whether the agent has reported a state of its own with OSC 7501."""


def _busy_while_printing() -> list[StateRule]:
    return [StateRule.model_validate({"is": "working", "printing": True, "reported": False})]


class Agent(UserModel):
    title: Word = Field(max_length=40)
    summary: Word = ""
    command: Word
    at_least: Version | None = None
    folders: Words = Field(default_factory=list)
    """Where its own installer puts it, which a running host's PATH may lack."""
    arguments: Words = Field(default_factory=list)
    environment: dict[Variable, Word] = Field(default_factory=dict)
    install: InstallSpec | None = None
    essential: bool = False
    """Fetched without being asked for."""
    wiring: Wiring = Field(default_factory=Wiring)
    reads: Reads = Field(default_factory=Reads)
    entries: list[ConfigEntry] = Field(default_factory=list)
    windows_shell: Annotated[Literal["cmd", "powershell"] | None, AnyCase] = None
    """What runs its hooks on Windows, if that is always the same."""
    windows_shift_enter: Annotated[ShiftEnter, AnyCase] = "record"
    hooks: dict[str, Hook] = Field(default_factory=dict)
    edit_tools: Words = Field(default_factory=list)
    shell_tools: Words = Field(default_factory=list)
    usage: UsageFields | None = None
    resume: Annotated[Words, _using(["conversation"])] = Field(default_factory=list)
    resume_latest: Words = Field(default_factory=list)
    """For when no hook names the conversation."""
    states: list[StateRule] = Field(default_factory=_busy_while_printing)

    @property
    def reads_briefing(self) -> bool:
        """It has no MCP, and reads a file that we keep current."""
        return "briefing" in placeholders(self.wiring.model_dump())

    @property
    def takes_context(self) -> bool:
        """Its wiring carries the rules and the list of skills."""
        return "context" in placeholders(self.wiring.model_dump())

    @model_validator(mode="before")
    @classmethod
    def _plain_values(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("command"), list):
            raise ValueError("`command` is the program alone. Put the rest in `arguments`")
        return data

    @model_validator(mode="after")
    def _installs_a_name(self) -> Self:
        if self.install and not re.fullmatch(r"\w[\w.-]*", self.command):
            raise ValueError("with `install`, `command` is a name, not a path")
        return self
