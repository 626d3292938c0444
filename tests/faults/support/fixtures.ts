import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { openServices } from '../../../main/services/services.ts';
import { temporaryHome } from '../../support/home.ts';

const FOLDER = join(import.meta.dirname, '..', 'fixtures');

/** The formats that have been released. */
export const FORMATS = readdirSync(FOLDER).flatMap((name) =>
  name.endsWith('.db') ? [Number(/\d+/.exec(name))] : [],
);

export const fixturePath = (format: number, extension: string) =>
  join(FOLDER, `format-${format}.${extension}`);

/** What that release's services gave of its fixture. Before format 13 a message had fields in place of parts. */
export const expectedContents = (format: number) =>
  JSON.parse(readFileSync(fixturePath(format, 'json'), 'utf8'), (_, value) => {
    if (value?.content === undefined) return value;
    const { content, reasoning, attachments = [], ...message } = value;
    const files = attachments.map((file) => ({ type: 'file', ...file }));
    return { ...message, parts: [...files, ...textParts(content, reasoning)] };
  });

/** A data folder as that release left it. */
export function fixtureHome(format: number, home = temporaryHome()) {
  copyFileSync(fixturePath(format, 'db'), join(home, 'gesso.db'));
  const keys = fixturePath(format, 'keys');
  if (existsSync(keys)) copyFileSync(keys, join(home, 'keys.json'));
  return home;
}

/** The real services on a data folder, closed when the test ends. */
export function openHome(home: string) {
  const services = openServices({ home });
  onTestFinished(services.close);
  return services;
}

export const openFixture = (format: number) => openHome(fixtureHome(format));
