"""Trusts the project's own files."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.services import Services


class TrustedFile(Result):
    path: str
    sha256: str
    text: str


@operation("trust.all")
async def all_(services: Services) -> list[TrustedFile]:
    return [TrustedFile(it.name, it.digest, it.text) for it in await services.trust.trust_all()]
