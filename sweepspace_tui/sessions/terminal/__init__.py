"""Agents in panes: the terminal driver, and starting, restarting and resuming them."""
