"""Tokens and cost."""

from sweepspace_tui.api.operation import operation
from sweepspace_tui.core.usage import PlanLimit
from sweepspace_tui.plugins.usage.ledger import Grouping, Total
from sweepspace_tui.services import Services


@operation("usage.list")
async def list_(services: Services, *, by: Grouping = "who") -> list[Total]:
    return await services.usage.totals(by)


@operation("usage.limits")
async def limits(services: Services) -> list[PlanLimit]:
    await services.usage.totals("day")
    return await services.usage.ledger.limits()
