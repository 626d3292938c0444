/** The path of a managed model is relative to the models folder, so that the data folder can be moved. */
export const models = `
  CREATE TABLE models (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    path TEXT NOT NULL UNIQUE,
    managed INTEGER NOT NULL,
    source TEXT,
    bytes INTEGER NOT NULL,
    architecture TEXT NOT NULL,
    family TEXT NOT NULL,
    parameters INTEGER NOT NULL,
    quantization TEXT NOT NULL,
    trained_context_length INTEGER,
    added_at INTEGER NOT NULL
  ) STRICT;
`;
