"""The board, and the crew that takes a task to a reviewed branch."""
