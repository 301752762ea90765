"""The only way out for a confined command: a proxy that asks before it connects."""
