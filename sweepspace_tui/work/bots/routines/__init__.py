"""Jobs that bots do by themselves: on a schedule, or when the project changes."""
