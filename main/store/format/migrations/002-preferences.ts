export const preferences = `
  CREATE TABLE preferences (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
  ) STRICT;
`;
