"""The checkout's uncommitted work: who changed what, and reverting, staging and committing it."""
