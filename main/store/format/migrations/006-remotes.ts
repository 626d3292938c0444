/** `models` is JSON: what the server last listed, so that its names are known without asking it. */
export const remotes = `
  CREATE TABLE remotes (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    url TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT,
    models TEXT NOT NULL,
    problem TEXT
  ) STRICT;
`;
