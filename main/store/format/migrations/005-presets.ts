export const presets = `
  CREATE TABLE presets (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    description   TEXT NOT NULL,
    system_prompt TEXT NOT NULL,
    settings      TEXT NOT NULL, -- JSON
    canvas        TEXT NOT NULL, -- JSON
    load          TEXT NOT NULL, -- JSON
    warnings      TEXT NOT NULL, -- JSON
    deleted_at    INTEGER
  ) STRICT;

  -- No foreign keys: neither a built-in preset nor a remote model has a row.
  CREATE TABLE preset_choices (
    model     TEXT NOT NULL COLLATE NOCASE,
    audience  TEXT NOT NULL CHECK (audience IN ('app', 'api')),
    preset_id TEXT NOT NULL,
    PRIMARY KEY (model, audience)
  ) STRICT;

  ALTER TABLE chats ADD COLUMN preset TEXT;             -- JSON
  ALTER TABLE runs ADD COLUMN preset TEXT;              -- JSON
  ALTER TABLE messages ADD COLUMN preset_name TEXT;
  ALTER TABLE messages ADD COLUMN canvas_settings TEXT; -- JSON
`;
