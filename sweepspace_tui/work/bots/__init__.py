"""Coworkers with a job: their files, their conversations, and the CEO."""
