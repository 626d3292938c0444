export const attachments = `
  CREATE TABLE attachments (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    bytes      INTEGER NOT NULL,
    pages      INTEGER,
    notes      TEXT NOT NULL, -- JSON
    drafted_at INTEGER,       -- Set while it waits to be sent.
    text       TEXT NOT NULL
  ) STRICT;

  CREATE TABLE message_attachments (
    message_id    TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    position      INTEGER NOT NULL,
    attachment_id TEXT NOT NULL REFERENCES attachments (id),
    PRIMARY KEY (message_id, position)
  ) STRICT;
  CREATE INDEX attachment_uses ON message_attachments (attachment_id);
`;
