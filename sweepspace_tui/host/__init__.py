"""The process that owns a project's work, and serves the control channel and agents' tools."""
