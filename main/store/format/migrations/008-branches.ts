export const branches = `
  ALTER TABLE chats ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE canvases ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0;
  -- The last title that Gesso gave. Any other is the user's.
  ALTER TABLE chats ADD COLUMN given_title TEXT;
  ALTER TABLE messages ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;
  -- Set on a leaf as another branch takes its place. The highest in a chat was left last.
  ALTER TABLE messages ADD COLUMN departure INTEGER;

  -- A number for each finished message, since its own rowid does not survive a VACUUM.
  CREATE TABLE search_entries (
    id         INTEGER PRIMARY KEY,
    message_id TEXT NOT NULL UNIQUE REFERENCES messages (id) ON DELETE CASCADE,
    pending    INTEGER NOT NULL DEFAULT 1
  ) STRICT;
  CREATE INDEX search_backlog ON search_entries (id) WHERE pending;
  INSERT INTO search_entries (message_id)
    SELECT id FROM messages WHERE status <> 'streaming' ORDER BY created_at, rowid;

  -- SQLite cannot split Chinese or Japanese, so it is given terms that are ready made, and triggers only queue.
  CREATE VIRTUAL TABLE search_index USING fts5 (
    terms, content = '', contentless_delete = 1, tokenize = 'ascii', prefix = '1 2 3'
  );
  CREATE TRIGGER search_new AFTER INSERT ON messages WHEN new.status <> 'streaming' BEGIN
    INSERT OR IGNORE INTO search_entries (message_id) VALUES (new.id);
  END;
  CREATE TRIGGER search_finished AFTER UPDATE OF status ON messages
  WHEN old.status = 'streaming' AND new.status <> 'streaming' BEGIN
    INSERT OR IGNORE INTO search_entries (message_id) VALUES (new.id);
  END;
  CREATE TRIGGER search_erased AFTER DELETE ON search_entries WHEN NOT old.pending BEGIN
    DELETE FROM search_index WHERE rowid = old.id;
  END;
`;
