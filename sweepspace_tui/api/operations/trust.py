"""Trusts the project's own files."""

from dataclasses import dataclass

from sweepspace_tui.api.operation import operation
from sweepspace_tui.services import Services


@dataclass(frozen=True)
class TrustedFile:
    path: str
    sha256: str
    text: str


@operation("trust.all")
async def all_(services: Services) -> list[TrustedFile]:
    return [
        TrustedFile(path=file.name, sha256=file.digest, text=file.text)
        for file in await services.trust.trust_all()
    ]
