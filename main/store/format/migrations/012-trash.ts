/** A model or a remote engine leaves its own table for this one, so that its name is free and no query can serve it. */
export const trash = `
  CREATE TABLE trash (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    detail     TEXT NOT NULL,
    bytes      INTEGER NOT NULL,
    deleted_at INTEGER NOT NULL,
    record     TEXT NOT NULL -- JSON
  ) STRICT;

  CREATE INDEX chats_in_trash ON chats (deleted_at) WHERE deleted_at NOT NULL;
  CREATE INDEX canvases_in_trash ON canvases (deleted_at) WHERE deleted_at NOT NULL;
`;
