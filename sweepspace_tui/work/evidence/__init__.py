"""Runs a project's tests on a commit, and says what they show about a change."""
