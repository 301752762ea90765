"""How a crew step and a bot's conversation are shown."""
