import { expect, onTestFinished, test } from 'vitest';
import { transferSchema, type Transfer } from '../../contract/transfers.ts';
import { Transfers } from '../../main/models/library/transfers.ts';
import { GGUF, HALF, setUp } from './fixtures.ts';

async function setUpTransfers() {
  const context = await setUp();
  const transfers = new Transfers(context.library);
  onTestFinished(() => transfers.close());
  async function until(condition: (transfer: Transfer) => boolean) {
    for await (const list of transfers.list.watch()) if (list.some(condition)) return list;
  }
  return { ...context, transfers, until };
}

test('a transfer shows how far it is, even while the download stands still, and ends with its model', async () => {
  const { hub, transfers, until, library } = await setUpTransfers();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  hub.faults.push({ holdAt: HALF });
  const id = transfers.start('hf:acme/tiny');
  expect(transfers.list.value.map((transfer) => transferSchema.parse(transfer))).toMatchObject([
    { id, phase: 'resolving' },
  ]);
  expect(await until(({ completed }) => completed === HALF)).toMatchObject([
    { phase: 'downloading', total: GGUF.length },
  ]);
  expect(transfers.start('hf:acme/tiny')).toBe(id);
  hub.release();
  expect(await until(({ phase }) => phase === 'done')).toMatchObject([{ id, model: 'tiny', error: null }]);
  expect(library.models.value).toHaveLength(1);
});

test('a failure stays on the list until a new try replaces it', async () => {
  const { hub, transfers, until } = await setUpTransfers();
  transfers.start('hf:acme/tiny');
  expect(await until(({ phase }) => phase === 'failed')).toMatchObject([
    { error: expect.stringContaining('no model') },
  ]);
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  const id = transfers.start('hf:acme/tiny');
  expect(await until(({ phase }) => phase === 'done')).toMatchObject([{ id }]);
});

test('dismissing cancels, and keeps what has arrived', async () => {
  const { hub, transfers, until } = await setUpTransfers();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  hub.faults.push({ holdAt: HALF });
  const id = transfers.start('hf:acme/tiny');
  await until(({ completed }) => completed === HALF);
  transfers.dismiss(id);
  expect(transfers.list.value).toEqual([]);
  transfers.start('hf:acme/tiny');
  expect(await until(({ phase }) => phase === 'done')).toHaveLength(1);
  expect(hub.downloads().map(({ range }) => range)).toEqual([undefined, `bytes=${HALF}-`]);
});

test('closing ends both a download and one that waits for it', async () => {
  const { hub, transfers, until, library } = await setUpTransfers();
  hub.publish('acme/tiny', { 'tiny.gguf': GGUF });
  hub.faults.push({ holdAt: HALF });
  transfers.start('hf:acme/tiny');
  transfers.start('acme/tiny');
  await until(({ notes }) => notes.some((note) => note.includes('Waiting')));
  await transfers.close();
  expect(transfers.list.value).toEqual([]);
  expect(library.models.value).toEqual([]);
});
