import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import type { Omission } from '../../../contract/chat-files.ts';
import { textOf } from '../../../contract/parts.ts';
import { openServices } from '../../../main/services/services.ts';
import type { ChatTree } from '../../../main/store/tables/chat-trees.ts';
import { importSources, readChats } from '../../../main/workspace/exchange/import-sources.ts';
import { FULL } from '../../support/full.ts';
import { temporaryHome } from '../../support/home.ts';

export const SAMPLES = { seed: 7, numRuns: FULL ? 400 : 40 };

/** Bytes and text stand as they are, and anything else for its JSON. */
export function bytesOf(content: unknown) {
  if (content instanceof Uint8Array) return content;
  return Buffer.from(typeof content === 'string' ? content : JSON.stringify(content));
}

export function source(name: string, content: unknown) {
  const bytes = bytesOf(content);
  return { name, size: bytes.length, read: async (start: number, end: number) => bytes.subarray(start, end) };
}

export async function parse(content: unknown, chunkBytes = 65_536) {
  const bytes = bytesOf(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, index) =>
    bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes),
  );
  const leftOut: Partial<Record<Omission, number>> = {};
  const found = readChats(Readable.from(chunks), (kind) => (leftOut[kind] = (leftOut[kind] ?? 0) + 1));
  return { trees: (await Array.fromAsync(found)).map(({ tree }) => tree), leftOut };
}

/** Services with no model. `take` imports on this thread, which is quicker than starting another. */
export function emptyApp() {
  const home = temporaryHome();
  const services = openServices({ home });
  onTestFinished(services.close);
  const take = async (content: unknown, name = 'conversations.json') => {
    const report = await importSources(
      services.database,
      [source(name, content)],
      new AbortController().signal,
      () => undefined,
    );
    services.chats.reread();
    return report;
  };
  return { ...services, home, take };
}

/** Each message after the text of its parent. */
export function outline({ messages }: ChatTree) {
  const texts = new Map(messages.map(({ id, parts }) => [id, textOf(parts)]));
  return messages.map(({ parentId, role, parts }) => [texts.get(parentId) ?? null, role, textOf(parts)]);
}

export async function joined(pieces: AsyncIterable<string>) {
  return (await Array.fromAsync(pieces)).join('');
}
