const part = (type: string, column: string): string => `json_object('type', '${type}', 'text', ${column})`;
const TEXT = part('text', 'content');
const REASONING = part('reasoning', 'reasoning');

/**
 * A message's `parts` is a JSON list of all but its files. Each file is a row of message_attachments, whose position
 * is its place among all the parts, so the links that exist already put files first.
 */
export const parts = `
  UPDATE messages SET reasoning = '', content = CASE
    WHEN reasoning = '' AND content = '' THEN json_array()
    WHEN reasoning = '' THEN json_array(${TEXT})
    WHEN content = '' THEN json_array(${REASONING})
    ELSE json_array(${REASONING}, ${TEXT})
  END;
  ALTER TABLE messages DROP COLUMN reasoning;
  ALTER TABLE messages RENAME COLUMN content TO parts;
`;
