"""The process that owns a project's work, and its two doors."""
