import { deserialize, serialize } from 'node:v8';
import { expect, test, vi } from 'vitest';
import { pack, unpack } from '../../../main/engine/protocol/wire.ts';
import { finishedReply, SHORT, testServices } from '../../support/services.ts';

// Main as a packaged Electron runs it: a newer V8, and no `fork`.
vi.mock('node:v8', async (original) => {
  const v8 = await original<typeof import('node:v8')>();
  return { ...v8, serialize: vi.fn((value: unknown) => v8.serialize(value).fill(16, 1, 2)) };
});
vi.mock('node:child_process', async (original) => ({
  ...(await original<object>()),
  fork: () => {
    throw new Error('child_process.fork() is not supported when the runAsNode fuse is disabled');
  },
}));

test("what Electron's V8 writes is refused as it is, and whole once packed", () => {
  const message = { tokens: Int32Array.of(1, -2), bias: -Infinity, unset: undefined, text: 'é\n\ud800' };
  expect(() => deserialize(serialize(message))).toThrow('unsupported version');
  expect(unpack(pack(message))).toStrictEqual(message);
});

test('the engine answers a main that runs in a packaged Electron', async () => {
  const services = await testServices();
  vi.mocked(serialize).mockClear();
  const chatId = services.chats.start('Hi', services.model, SHORT);
  expect(await finishedReply(services, chatId)).toMatchObject({
    error: null,
    content: expect.stringMatching(/./),
  });
  expect(serialize).toHaveBeenCalled();
});
