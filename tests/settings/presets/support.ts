import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readPreset } from '../../../main/settings/presets/import/read-preset.ts';

const FOLDER = join(import.meta.dirname, 'fixtures');

export const FIXTURES = readdirSync(FOLDER).sort();
export const fixturePath = (name: string) => join(FOLDER, name);
export const fixtureText = (name: string) => readFileSync(fixturePath(name), 'utf8');

/** Reads text or bytes as they are, and anything else as JSON, from a file whose name gives nothing away. */
export function read(content: unknown) {
  if (content instanceof Uint8Array) return readPreset('file', content);
  return readPreset('file', Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)));
}

export const readFixture = (name: string) => read(fixtureText(name));
