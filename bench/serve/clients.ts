import { setTimeout as sleep } from 'node:timers/promises';
import { interleave } from '../support/interleave.ts';
import type { Row } from '../support/suite.ts';
import { compare } from './compare.ts';
import { streamReply } from './request.ts';
import { question } from './texts.ts';

const PEER = 'llama-server';
const REPLY_TOKENS = 32;
const WARM_UP_CLIENTS = 8;
/** llama-server's idle threads go on spinning for a while, on cores that the next measurement needs. */
const SETTLING_MS = 350;
export const SAMPLINGS = {
  default: { temperature: 0.8, top_k: 40, top_p: 0.95, min_p: 0.05 },
  'top-p alone': { temperature: 0.8, top_k: 0, top_p: 0.95, min_p: 0 },
};

export interface Load {
  clients: number;
  rounds: number;
}

interface Burst {
  /** Until the last reply has ended. */
  wholeMs: number;
  /** The mean over the clients. */
  firstMs: number;
}

/** Returns when the reply's first text came. */
async function chat(address: string, content: string, sampling: object): Promise<number> {
  const fields = { messages: [{ role: 'user', content }], ...sampling };
  return (await streamReply(`${address}/v1/chat/completions`, fields, REPLY_TOKENS)).firstAt;
}

async function burst(address: string, questions: string[], sampling: object): Promise<Burst> {
  await sleep(SETTLING_MS);
  const started = performance.now();
  const firsts = await Promise.all(questions.map((content) => chat(address, content, sampling)));
  const firstMs = firsts.reduce((sum, at) => sum + at - started, 0) / firsts.length;
  return { wholeMs: performance.now() - started, firstMs };
}

/** In each round the clients ask at once, and both servers get the same new questions. */
export async function clientRows(ours: string, peer: string, loads: Load[]): Promise<Row[]> {
  let asked = 0;
  const fresh = (count: number): string[] => Array.from({ length: count }, () => question(asked++));
  const warmUp = fresh(WARM_UP_CLIENTS);
  for (const address of [ours, peer]) await burst(address, warmUp, SAMPLINGS.default);

  const rows: Row[] = [];
  for (const [label, sampling] of Object.entries(SAMPLINGS)) {
    for (const { clients, rounds } of loads) {
      const questions = Array.from({ length: rounds }, () => fresh(clients));
      const bursts = await interleave(
        [ours, peer].map((address) => [address, (round) => burst(address, questions[round] ?? [], sampling)]),
        rounds,
      );
      const times = (figure: keyof Burst): [number[], number[]] => [
        bursts.get(ours)?.map((one) => one[figure]) ?? [],
        bursts.get(peer)?.map((one) => one[figure]) ?? [],
      ];
      const name = `${clients} ${clients === 1 ? 'client' : 'clients'}, ${label}`;
      const shared = { peer_name: PEER, dispatch: 'HTTP, streamed' };
      const perSecond = (milliseconds: number): number => (1000 * clients * REPLY_TOKENS) / milliseconds;
      rows.push(
        {
          name: `throughput, ${name}`,
          unit: 'tokens/s',
          ...shared,
          ...compare(...times('wholeMs'), perSecond),
        },
        { name: `first token, ${name}`, unit: 'ms', ...shared, ...compare(...times('firstMs')) },
      );
    }
  }
  return rows;
}
