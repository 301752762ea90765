"""Show the tokens and cost of each pane, task and bot."""

from typing import Any

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, flag, one_of, report, table
from sweepspace_tui.core.usage_words import LEGEND, cost_text, limit_text, tokens_text


@command(
    one_of(
        argument("--by", choices=("day", "project"), help="add them up by day, or by project"),
        flag("--limits", "what is left of each subscription that reports it"),
    )
)
def usage(arguments: Arguments) -> None:
    if arguments.limits:
        limits = ask("usage.limits")
        lines = "\n".join(limit_text(**it) for it in limits)
        report(arguments, limits, lines or "No agent has reported a limit.")
        return
    by = arguments.by or "who"
    totals = [{by: it.pop("name"), **it} for it in ask("usage.list", by=by)]
    for total in totals:
        del total["key"]
        if by != "who":
            del total["kind"]
    parts = ["No agent has worked here yet."]
    if totals:
        heading = [by.title(), *["Kind"] * (by == "who"), "Tokens", "Cost"]
        parts = [table([heading, *(_row(it, by) for it in totals)]), LEGEND]
    if not arguments.json:
        parts += (limit_text(**it) for it in ask("usage.limits"))
    report(arguments, totals, "\n".join(parts))


def _row(total: dict[str, Any], by: str) -> list[str]:
    return [
        *(total[name] for name in (by, "kind") if name in total),
        tokens_text(total["tokens"], total["tokens_partial"]),
        cost_text(total["cost"], total["estimated"], total["cost_partial"]),
    ]
