"""Types and helpers that every package may import."""
