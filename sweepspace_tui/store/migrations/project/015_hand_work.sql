-- The name of the agent in a pane that does the task. Empty for the crew's.
ALTER TABLE tasks ADD COLUMN agent TEXT NOT NULL DEFAULT '';
-- The message for its next commit.
ALTER TABLE tasks ADD COLUMN message TEXT NOT NULL DEFAULT '';

-- A JSON list.
ALTER TABLE agent_panes ADD COLUMN arguments TEXT NOT NULL DEFAULT '[]';
-- Its first prompt, until that has been sent.
ALTER TABLE agent_panes ADD COLUMN prompt TEXT NOT NULL DEFAULT '';

-- What was said in each open pane, for search. Most agents keep no scrollback.
CREATE TABLE pane_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL
);
