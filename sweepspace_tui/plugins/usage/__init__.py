"""Tokens and cost of panes, tasks and bots, from what their agents report."""
