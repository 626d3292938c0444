export const pins = `
  -- JSON: the stretches of the run's text that the user typed. Null in older runs, where it is worked out.
  ALTER TABLE runs ADD COLUMN typed TEXT;
  ALTER TABLE runs ADD COLUMN is_redo INTEGER NOT NULL DEFAULT 0;
  UPDATE runs SET is_redo = 1 WHERE parent_id IS NOT NULL AND segments != '[]' AND status != 'failed';

  -- A pin has a row in each run that holds its words.
  CREATE TABLE pins (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    start  INTEGER NOT NULL,
    length INTEGER NOT NULL,
    id     TEXT NOT NULL,
    PRIMARY KEY (run_id, start)
  ) STRICT;
`;
