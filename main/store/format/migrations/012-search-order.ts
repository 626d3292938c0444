/** An entry's id is the second in which its message was written, and then this many bits that count within it. */
const COUNT_BITS = 20;
/** Held to 32 bits, so that an imported date that makes no sense still gives an id that JavaScript can hold. */
const firstId = (message: string): string =>
  `(min(max(${message}.created_at / 1000, 0), 0xffffffff) << ${COUNT_BITS})`;

const QUEUE = `
  INSERT OR IGNORE INTO search_entries (id, message_id)
    SELECT coalesce(max(id) + 1, ${firstId('new')}), new.id FROM search_entries
    WHERE id >= ${firstId('new')} AND id < ${firstId('new')} + (1 << ${COUNT_BITS});
`;

/** FTS5 yields matches in the order of their ids. Ids that follow the date let a search stop at the newest few. */
export const searchOrder = `
  INSERT INTO search_index (search_index) VALUES ('delete-all');
  UPDATE search_entries SET pending = 1;
  DELETE FROM search_entries;
  INSERT INTO search_entries (id, message_id)
    SELECT ${firstId('messages')} - 1
             + row_number() OVER (PARTITION BY ${firstId('messages')} ORDER BY created_at, rowid), id
    FROM messages WHERE status <> 'streaming';

  DROP TRIGGER search_new;
  CREATE TRIGGER search_new AFTER INSERT ON messages WHEN new.status <> 'streaming' BEGIN ${QUEUE} END;
  DROP TRIGGER search_finished;
  CREATE TRIGGER search_finished AFTER UPDATE OF status ON messages
  WHEN old.status = 'streaming' AND new.status <> 'streaming' BEGIN ${QUEUE} END;
`;
