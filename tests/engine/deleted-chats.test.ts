import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveSettings } from '../../contract/settings.ts';
import { ownerOf } from '../../main/engine/protocol/prompt-files.ts';
import { openServices } from '../../main/services/services.ts';
import { setDeleted } from '../../main/store/tables/works.ts';
import { user } from '../support/engine.ts';
import { temporaryHome } from '../support/home.ts';
import { ENDLESS, finishedReply, isParts, readUntil, SHORT, testServices } from '../support/services.ts';

test("a chat's files in the prompt cache go when it is erased, and no others", async () => {
  const services = await testServices();
  const { chats, database, engine, paths, model, home } = services;
  const ids = [];
  for (const word of ['erased ', 'in the bin ', 'kept ']) {
    ids.push(chats.start(word.repeat(80), model, SHORT));
    await finishedReply(services, ids.at(-1));
  }
  const request = {
    messages: [user('CLI '.repeat(80))],
    settings: resolveSettings(SHORT.settings),
  };
  await Array.fromAsync(engine.generate(services.chooseModel(model), request));
  const [erased, binned, kept] = ids;
  setDeleted(database, 'chats', erased, 1);
  chats.remove(binned);
  await services.close();
  const owners = () => new Set(readdirSync(paths.promptCache).map(ownerOf));
  expect(owners()).toEqual(new Set([erased, binned, kept, undefined]));

  await openServices({ home }).close();
  expect(owners()).toEqual(new Set([binned, kept, undefined]));
});

test('a chat that is erased in the middle of a reply is not written to the prompt cache later', async () => {
  const services = await testServices();
  const { chats, trash, paths, model } = services;
  const kept = chats.start('kept '.repeat(80), model, SHORT);
  await finishedReply(services, kept);
  const id = chats.start('erased '.repeat(80), model, ENDLESS);
  await readUntil(chats.watch(id), isParts);
  await trash.erase([await trash.remove({ kind: 'chat', id })]);
  await services.close();
  expect(readdirSync(paths.promptCache).map(ownerOf)).toEqual([kept]);
  expect(readFileSync(paths.log, 'utf8')).not.toMatch(/constraint|could not/i);
});

test('a prompt cache that cannot be looked through is a warning, and the app starts', async () => {
  const home = temporaryHome();
  writeFileSync(join(home, 'prompt-cache'), '');
  const lines = [];
  await openServices({ home, echo: (line) => lines.push(line) }).close();
  expect(lines).toMatchObject([{ level: 'warn', text: expect.stringMatching(/deleted chats/) }]);
});
