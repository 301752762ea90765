"""Gives a session the project's rules and the skills."""
