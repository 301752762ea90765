"""The one way to run a command for a bot, a role, an install or a check."""
