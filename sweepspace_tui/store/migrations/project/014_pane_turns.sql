-- For a turn in a pane, which has no run: the key of the agent's pane.
ALTER TABLE checkpoints ADD COLUMN pane TEXT NOT NULL DEFAULT '';
-- The worktree that the turn was in. Empty for the checkout.
ALTER TABLE checkpoints ADD COLUMN folder TEXT NOT NULL DEFAULT '';
ALTER TABLE checkpoints ADD COLUMN ended REAL NOT NULL DEFAULT 0;

-- 'tool', 'command', or 'unsure' for what changed during a command that may not have changed it.
ALTER TABLE checkpoint_edits ADD COLUMN source TEXT NOT NULL DEFAULT 'tool';
ALTER TABLE checkpoint_edits ADD COLUMN at REAL NOT NULL DEFAULT 0;
CREATE INDEX checkpoint_edits_by_time ON checkpoint_edits (at);
