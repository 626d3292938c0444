export const embeds = `
  ALTER TABLE models ADD COLUMN embeds INTEGER NOT NULL DEFAULT 0;
`;
