export const traces = `
  -- A row has either a trace or the reason for its loss. Ids rise, so the lowest is the oldest.
  CREATE TABLE traces (
    id         INTEGER PRIMARY KEY,
    message_id TEXT NOT NULL UNIQUE REFERENCES messages (id) ON DELETE CASCADE,
    bytes      INTEGER NOT NULL,
    loss       TEXT,
    facts      TEXT, -- JSON
    prompt     BLOB,
    tokens     BLOB,
    ends       BLOB,
    records    BLOB
  ) STRICT;
  CREATE INDEX traces_by_age ON traces (id, bytes) WHERE bytes > 0;
`;
