-- JSON, or empty until there is any.
ALTER TABLE tasks ADD COLUMN evidence TEXT NOT NULL DEFAULT '';

-- The result of a test command on a commit's tree, as JSON.
CREATE TABLE test_runs (
    tree TEXT NOT NULL,
    command TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (tree, command)
);

-- The tasks that the merge queue has yet to land.
CREATE TABLE merge_queue (
    task_id INTEGER PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    method TEXT NOT NULL,
    -- The commit that the base is about to move to.
    result TEXT NOT NULL DEFAULT ''
);
