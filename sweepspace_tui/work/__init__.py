"""What to do next: the crew with its Board, and the bots."""
