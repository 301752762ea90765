"""Runs of a brain for bots and crew: the headless driver, records and budgets."""
