"""Print what happens in this project or everywhere, as one JSON object a line."""

import json

from sweepspace_tui.cli.frame import Arguments, argument, command, flag, one_of, project, warn


@command(
    one_of(
        argument("--after", "SEQ", type=int, help="go on from the event with this number"),
        flag("--all", "in every running project, on every machine"),
    )
)
def events(arguments: Arguments) -> None:
    from sweepspace_tui.client.following import follow_everywhere, follow_project

    if arguments.all:
        for event in follow_everywhere(lambda text: warn(f"sweepspace: {text}")):
            _show(event)
    else:
        follow_project(project(), arguments.after, _show)


def _show(event: object) -> None:
    print(json.dumps(event), flush=True)
