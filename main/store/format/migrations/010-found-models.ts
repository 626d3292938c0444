/**
 * Found files have a table of their own, since two of Ollama's models may share a path. Load options go by the
 * model's name and refer to no row, so that they outlive its absence.
 */
export const foundModels = `
  CREATE TABLE found_files (
    location TEXT PRIMARY KEY,
    name TEXT UNIQUE COLLATE NOCASE,
    path TEXT NOT NULL,
    real_path TEXT NOT NULL,
    found_in TEXT NOT NULL,
    source TEXT,
    stamp TEXT NOT NULL,
    presence TEXT NOT NULL,
    absence TEXT,
    problem TEXT,
    own TEXT,
    bytes INTEGER NOT NULL,
    architecture TEXT NOT NULL,
    family TEXT NOT NULL,
    embeds INTEGER NOT NULL,
    parameters INTEGER NOT NULL,
    quantization TEXT NOT NULL,
    trained_context_length INTEGER
  ) STRICT;

  CREATE TABLE model_folders (path TEXT PRIMARY KEY) STRICT;

  CREATE TABLE hidden_models (identity TEXT PRIMARY KEY) STRICT;

  CREATE TABLE model_load (model TEXT PRIMARY KEY COLLATE NOCASE, options TEXT NOT NULL) STRICT;
`;
