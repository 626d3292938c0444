/** A message names its pictures among its parts. The links only say which pictures are still in use. */
export const pictures = `
  CREATE TABLE pictures (
    hash       TEXT PRIMARY KEY,
    type       TEXT NOT NULL,
    width      INTEGER NOT NULL,
    height     INTEGER NOT NULL,
    drafted_at INTEGER, -- Set while it waits to be sent.
    bytes      BLOB NOT NULL
  ) STRICT;

  CREATE TABLE message_pictures (
    message_id TEXT NOT NULL REFERENCES messages (id) ON DELETE CASCADE,
    picture_id TEXT NOT NULL REFERENCES pictures (hash),
    PRIMARY KEY (message_id, picture_id)
  ) STRICT;
  CREATE INDEX picture_uses ON message_pictures (picture_id);

  -- The path of a found model's projector, as the last scan saw it.
  ALTER TABLE found_files ADD COLUMN projector TEXT;
`;
