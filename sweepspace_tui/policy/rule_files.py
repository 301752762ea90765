"""Reads a `rules.yaml`. What is broken in it becomes a rule that asks."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints, field_validator

from sweepspace_tui.core.actions import Do, Intent
from sweepspace_tui.core.errors import FileProblem
from sweepspace_tui.rules.written import Rule
from sweepspace_tui.store.user_files import Document, plain_key
from sweepspace_tui.store.user_models import AnyCase, OneOrMany, UserModel

MAX_RULES = 500


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w*.-]+|[0-9a-f:]*:[0-9a-f]*:[0-9a-f:]*", host):
        raise ValueError(f"`{host}` is not a host name. Use one such as '*.github.com'")
    return host.lower().rstrip(".")


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class _When(UserModel):
    bot: OneOrMany[Text] = Field(default=[], min_length=1)
    intent: OneOrMany[Annotated[Intent, AnyCase]] = Field(default=[], min_length=1)
    host: OneOrMany[Annotated[Text, AfterValidator(_host)]] = Field(default=[], min_length=1)
    text: OneOrMany[Text] = Field(default=[], min_length=1)


class _Entry(UserModel):
    when: _When
    do: Annotated[Do, AnyCase]

    @field_validator("when", mode="before")
    @classmethod
    def _nothing_left_empty(cls, when: Any) -> Any:
        """Rejects an empty key. Elsewhere it would get its default, which here widens the rule."""
        for key, value in when.items() if isinstance(when, dict) else ():
            if value is None:
                raise ValueError(f"`{key}` has no value")
        return when


def read_rules(path: Path, *, from_project: bool) -> list[Rule]:
    """Raises `FileProblem` where no rule at all can be read."""
    document = Document(path)
    entries = [] if document.data is None else document.data
    if isinstance(entries, dict) and "when" in map(plain_key, entries):
        entries = [entries]
    if not isinstance(entries, list):
        cause = "this should be a list of rules, each starting with `- when:`."
        raise FileProblem(path, document.line(), cause)
    if len(entries) > MAX_RULES:
        raise FileProblem(path, document.line(MAX_RULES), f"it has more than {MAX_RULES} rules.")
    rules = []
    for index, data in enumerate(entries):
        line: int | None
        try:
            entry = document.validate(_Entry, data, [index])
            when, do, line, problem = entry.when, entry.do, document.line(index), None
        except FileProblem as error:
            when, do, line, problem = _readable_part(document, data), Do.ASK, error.line, error
        fields = tuple(when.bot), tuple(when.intent), tuple(when.host), tuple(when.text)
        rules.append(Rule(do, str(path), line, from_project, *fields, problem))
    return rules


def _readable_part(document: Document, data: object) -> _When:
    """Returns the valid fields of a broken rule, which match at least what it meant."""
    entry = data if isinstance(data, dict) else {}
    whens = [value for key, value in entry.items() if str(key).strip().lower() == "when"]
    fields = whens[0] if len(whens) == 1 and isinstance(whens[0], dict) else {}
    sound: dict[str, list[Any]] = {}
    for key, value in fields.items():
        try:
            field = document.validate(_When, {key: value})
        except FileProblem:
            continue
        for name in field.model_fields_set:
            sound[name] = sound.get(name, []) + getattr(field, name)
    return _When.model_validate(sound)
