"""Find text in all panes and conversations."""

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, report, table


@command(argument("text", "TEXT", help="case counts only if it has a capital"))
def search(arguments: Arguments) -> None:
    """Find text in all panes and conversations."""
    hits = ask("search.find", text=arguments.text)
    rows = [(hit["kind"], hit["id"], hit["who"], hit["text"]) for hit in hits]
    report(arguments, hits, table(rows) or "Nothing matches.")
