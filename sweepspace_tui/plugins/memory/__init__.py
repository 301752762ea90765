"""The notes that a bot, or the crew, keeps for its later conversations."""
