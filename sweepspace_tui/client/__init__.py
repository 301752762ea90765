"""Reaches hosts: finds, starts and stops them, and sends them requests."""
