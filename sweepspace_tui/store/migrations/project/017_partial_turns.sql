-- A command ran before the turn's first snapshot was done.
ALTER TABLE checkpoints ADD COLUMN partial INTEGER NOT NULL DEFAULT 0;
