"""Everything that waits for the user, in any project."""
