"""Usage as people read it, in the window and on the command line."""

import time

from sweepspace_tui.core.text import count

UNKNOWN = "unknown"
LEGEND = "~ from list prices · + and more that is unknown"


def tokens_text(tokens: int | None, partial: bool) -> str:
    return UNKNOWN if tokens is None else f"{tokens:,}{'+' * partial}"


def cost_text(cost: float | None, estimated: bool, partial: bool) -> str:
    if cost is None:
        return UNKNOWN
    amount = f"{max(cost, 0.0001):.4f}" if 0 < cost < 0.01 else f"{cost:,.2f}"
    return f"{'~' * estimated}${amount}{'+' * partial}"


def limit_text(plan: str, minutes: int, used_percent: float, resets_at: float) -> str:
    days, hours = round(minutes / 1440), round(minutes / 60)
    period = count(days, "day") if hours >= 24 else count(hours, "hour")
    until = time.strftime("%a %H:%M", time.localtime(resets_at))
    return (
        f"{plan}: {max(100 - used_percent, 0):.0f}% of its limit for {period} left, until {until}"
    )
