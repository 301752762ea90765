"""Sweepspace: a terminal workspace for people who work with coding agents."""

__version__ = "0.2.0"
