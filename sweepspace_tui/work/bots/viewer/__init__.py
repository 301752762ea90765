"""A bot's screen, full size in the user's own web browser."""
