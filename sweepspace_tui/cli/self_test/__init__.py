"""`sweepspace doctor --live`: one tiny real job for each brain."""
