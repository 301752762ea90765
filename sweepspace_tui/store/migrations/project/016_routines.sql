-- What a routine says is in a routines.yaml. This is how far it has got.
CREATE TABLE routines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    since REAL,
    base TEXT NOT NULL DEFAULT '',
    tip TEXT NOT NULL DEFAULT '',
    merged TEXT NOT NULL DEFAULT '[]',
    failures INTEGER NOT NULL DEFAULT 0,
    paused TEXT NOT NULL DEFAULT ''
);

CREATE TABLE routine_runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    routine INTEGER NOT NULL REFERENCES routines (id) ON DELETE CASCADE,
    started_at REAL NOT NULL,
    tip TEXT NOT NULL DEFAULT '',
    state TEXT NOT NULL DEFAULT 'working',
    run INTEGER,
    goal INTEGER,
    text TEXT NOT NULL DEFAULT '',
    refused TEXT NOT NULL DEFAULT '[]',
    unread INTEGER NOT NULL DEFAULT 0
);
