-- One row for each report of an agent, so that a report that is read again is counted once.
CREATE TABLE usage (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    -- 'pane', 'task' or 'bot', and which one.
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    who TEXT NOT NULL,
    day TEXT NOT NULL,
    -- NULL is unknown.
    tokens INTEGER,
    cached INTEGER,
    usd REAL,
    -- `usd` comes from a price list.
    estimated INTEGER NOT NULL
);

CREATE INDEX usage_by_owner ON usage (project, kind, key);

CREATE TABLE plan_limits (
    plan TEXT NOT NULL,
    minutes INTEGER NOT NULL,
    used_percent REAL NOT NULL,
    resets_at REAL NOT NULL,
    PRIMARY KEY (plan, minutes)
);
