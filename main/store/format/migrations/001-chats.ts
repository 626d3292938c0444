export const chats = `
  CREATE TABLE chats (
    id            TEXT PRIMARY KEY,
    title         TEXT NOT NULL,
    system_prompt TEXT NOT NULL,
    settings      TEXT NOT NULL, -- JSON
    leaf_id       TEXT REFERENCES messages (id) ON DELETE SET NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL,
    deleted_at    INTEGER
  ) STRICT;
  CREATE INDEX chats_by_leaf ON chats (leaf_id);

  -- parent_id has no ON DELETE: a cascade down a long chat would pass SQLite's limit on trigger depth.
  CREATE TABLE messages (
    id         TEXT PRIMARY KEY,
    chat_id    TEXT NOT NULL REFERENCES chats (id) ON DELETE CASCADE,
    parent_id  TEXT REFERENCES messages (id),
    role       TEXT NOT NULL,
    status     TEXT NOT NULL,
    error      TEXT,
    notices    TEXT NOT NULL, -- JSON
    model      TEXT,
    settings   TEXT,          -- JSON
    usage      TEXT,          -- JSON
    timings    TEXT,          -- JSON
    created_at INTEGER NOT NULL,
    reasoning  TEXT NOT NULL,
    content    TEXT NOT NULL
  ) STRICT;
  CREATE INDEX messages_by_chat ON messages (chat_id);
  CREATE INDEX messages_by_parent ON messages (parent_id);
  CREATE INDEX messages_streaming ON messages (id) WHERE status = 'streaming';
`;
