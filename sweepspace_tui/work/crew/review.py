"""Warden's verdict."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sweepspace_tui.store.user_models import AnyCase


def _as_lines(value: object) -> object:
    """Models also send null, one string, a list inside a string, and objects."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("[") else value
        except ValueError:
            return [value]
    items = value if isinstance(value, list) else [value]
    return [
        ": ".join(map(str, item.values())) if isinstance(item, dict) else str(item)
        for item in items
        if item
    ]


class Review(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    verdict: Annotated[Literal["pass", "changes", "block"], AnyCase] = Field(
        description="pass: fit to merge. changes: has faults that Forge can fix. "
        "block: risky, the user must decide."
    )
    summary: str = Field(description="Two or three sentences for the user: your verdict and why.")
    findings: Annotated[list[str], BeforeValidator(_as_lines)] = Field(
        default=[], description='One string a finding: "path:line: what is wrong, and the fix".'
    )

    @property
    def text(self) -> str:
        return "\n".join([self.summary, *(f"- {finding}" for finding in self.findings)]).strip()
