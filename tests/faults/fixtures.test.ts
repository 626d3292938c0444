import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { textParts } from '../../contract/parts.ts';
import { openDatabase } from '../../main/store/format/open.ts';
import { temporaryHome } from '../support/home.ts';
import { contentsOf, rowsOf } from './support/contents.ts';
import {
  expectedContents,
  fixtureHome,
  fixturePath,
  FORMATS,
  openFixture,
  openHome,
} from './support/fixtures.ts';

const withoutKeys = (rows) => ({
  ...rows,
  preferences: rows.preferences.filter(({ name }) => !name.includes('key')),
  remotes: rows.remotes.map((remote) => ({ ...remote, key: remote.key !== null })),
});

it('has a fixture of the first release', () => {
  expect(FORMATS).toContain(7);
});

// A later release may add fields and tables, which is all that toMatchObject lets pass.
describe.each(FORMATS)('what the release of format %i wrote', (format) => {
  it('reads as it did then', async () => {
    expect(await contentsOf(openFixture(format))).toMatchObject(expectedContents(format));
  });

  it('keeps every row, with other branches and what is deleted', () => {
    const path = join(fixtureHome(format), 'gesso.db');
    const released = new Sqlite(path);
    // Keys leave the database, and the search queue is numbered afresh.
    const { search_entries: queue, ...rows } = withoutKeys(rowsOf(released));
    released.close();
    rows.messages = rows.messages.map(({ content, reasoning, ...row }) => ({
      ...row,
      parts: row.parts ?? JSON.stringify(textParts(content, reasoning)),
    }));
    const database = openDatabase(path);
    expect(withoutKeys(rowsOf(database))).toMatchObject(rows);
    if (queue) expect(rowsOf(database).search_entries).toHaveLength(queue.length);
    expect(database.pragma('foreign_key_check')).toEqual([]);
    expect(database.pragma('integrity_check', { simple: true })).toBe('ok');
    database.close();
  });

  it('imports as the preset that was exported', async () => {
    const { presets } = openHome(temporaryHome());
    const imported = await presets.import('exported', readFileSync(fixturePath(format, 'preset')));
    const original = expectedContents(format).presets.find(({ name }) => name === imported.name);
    expect(imported).toEqual({ ...original, id: imported.id });
  });
});
