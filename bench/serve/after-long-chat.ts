import { join } from 'node:path';
import { interleave } from '../support/interleave.ts';
import type { Row } from '../support/suite.ts';
import { compare } from './compare.ts';
import { streamReply, type Streamed } from './request.ts';
import { startGesso, type Served } from './servers.ts';
import { question, remark } from './texts.ts';

/** About 5,000 tokens. */
const REMARKS = 58;
const REPLY_TOKENS = 32;
const WARM_UPS = 3;

const VARIANTS: Record<string, string[]> = {
  'our kernels': [],
  "llama.cpp's kernels": ['--no-cpu-kernels'],
};

function chat(address: string, content: string, tokens: number): Promise<Streamed> {
  const fields = { messages: [{ role: 'user', content }], temperature: 0 };
  return streamReply(`${address}/v1/chat/completions`, fields, tokens);
}

async function timeChat(address: string, index: number): Promise<number> {
  const started = performance.now();
  await chat(address, question(index), REPLY_TOKENS);
  return performance.now() - started;
}

async function race(used: string, fresh: string, rounds: number): Promise<Omit<Row, 'name' | 'dispatch'>> {
  const long = Array.from({ length: REMARKS }, (_, index) => remark(index)).join('\n');
  for (let index = 0; index < WARM_UPS; index++)
    for (const address of [used, fresh]) await timeChat(address, rounds + index);
  await chat(used, long, 1);
  const times = await interleave(
    [used, fresh].map((address) => [address, (round) => timeChat(address, round)]),
    rounds,
  );
  // An engine that had dropped the long chat would have nothing to be slowed by.
  const { cachedTokens } = await chat(used, long, 1);
  return {
    unit: 'ms',
    ...compare(times.get(used) ?? [], times.get(fresh) ?? []),
    peer_name: 'a fresh engine',
    note: `going back to the long chat then reused ${cachedTokens} tokens`,
  };
}

/** Two engines answer the same new chats in turn. One of them holds a long chat that has ended. */
export async function afterLongChatRows(model: Served, home: string, rounds: number): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [dispatch, flags] of Object.entries(VARIANTS)) {
    const used = await startGesso(model, join(home, 'used'), flags);
    try {
      const fresh = await startGesso(model, join(home, 'fresh'), flags);
      const figures = await race(used.address, fresh.address, rounds).finally(fresh.stop);
      rows.push({ name: `a new chat after a long one, ${dispatch}`, dispatch, ...figures });
    } finally {
      await used.stop();
    }
  }
  return rows;
}
