"""Write tasks, hand them to the crew, and merge the result."""

from sweepspace_tui.cli.commands.task import board, branch, repository  # noqa: F401
