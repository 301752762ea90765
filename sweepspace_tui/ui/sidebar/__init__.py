"""Every project on every machine, with its panes, tasks and bots."""
