"""List the cards that wait for you, and answer them."""

from sweepspace_tui.cli.frame import Arguments, argument, ask, command, report
from sweepspace_tui.core.text import one_line, visible


@command()
def list_(arguments: Arguments) -> None:
    """Print every open card, oldest first."""
    cards = ask("asks.list")
    report(arguments, cards, "\n\n".join(map(_describe, cards)) or "No card is waiting.")


@command(
    argument("id", "ID"),
    argument("choice", type=str.lower, choices=["once", "run", "always", "deny"]),
    argument("--note", default="", help="with deny: tell the bot what to do instead"),
)
def answer(arguments: Arguments) -> None:
    """Allow once, for the run or always, or deny. To a question, `once` is yes and `deny` no."""
    given = {"id": arguments.id, "choice": arguments.choice, "note": arguments.note}
    ask("asks.answer", **given)
    report(arguments, given)


def _describe(card: dict[str, str]) -> str:
    lines = [f"{card['id']}  {one_line(card['sentence'])}"]
    # The bar keeps a command from passing off one of its own lines as ours.
    request = "\n".join(filter(None, (card["text"], card["detail"])))
    lines += [f"  | {line}" for line in visible(request).split("\n")]
    if card["folder"]:
        lines.append(f"  In: {one_line(card['folder'])}")
    if card["reason"]:
        lines.append(f"  Why: {one_line(card['rule'])}. {one_line(card['reason'])}")
    if card["opens"]:
        lines.append(f"  If allowed: {one_line(card['opens'])}")
    if card["run"]:
        lines.append(f"  run: {one_line(card['run'])}")
    lines.append(f"  always: {one_line(card['always'])}" if card["always"] else "  once or deny")
    return "\n".join(lines)
