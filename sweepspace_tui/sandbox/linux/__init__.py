"""Confinement on Linux, with bubblewrap."""
