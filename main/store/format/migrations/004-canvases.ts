export const canvases = `
  CREATE TABLE canvases (
    id         TEXT PRIMARY KEY,
    title      TEXT NOT NULL,
    run_id     TEXT, -- the run on show
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    deleted_at INTEGER
  ) STRICT;

  CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    canvas_id  TEXT NOT NULL REFERENCES canvases (id) ON DELETE CASCADE,
    parent_id  TEXT,
    model      TEXT NOT NULL,
    status     TEXT NOT NULL,
    error      TEXT,
    notices    TEXT NOT NULL, -- JSON
    settings   TEXT NOT NULL, -- JSON
    resolved   TEXT,          -- JSON
    usage      TEXT,          -- JSON
    timings    TEXT,          -- JSON
    created_at INTEGER NOT NULL,
    prompt     TEXT NOT NULL,
    segments   TEXT NOT NULL, -- JSON
    text       TEXT NOT NULL
  ) STRICT;
  CREATE INDEX runs_by_canvas ON runs (canvas_id);
  CREATE INDEX runs_streaming ON runs (id) WHERE status = 'streaming';

  -- A row for each step, so that saving a run as it goes on only ever appends.
  CREATE TABLE frames (
    run_id   TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    frame    TEXT NOT NULL, -- JSON
    PRIMARY KEY (run_id, position)
  ) STRICT;

  ALTER TABLE chats ADD COLUMN canvas_settings TEXT; -- JSON
`;
