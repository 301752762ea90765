"""Confinement on Windows, by Microsoft's MXC."""
