// The wait for a first token after an image, and after a second question about it, beside llama-server's.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { drawWord } from '../../tests/support/pictures.ts';
import { realVisionModel } from '../../tests/support/real-model.ts';
import { interleave } from '../support/interleave.ts';
import type { Row } from '../support/suite.ts';
import { compare } from './compare.ts';
import { streamReply } from './request.ts';
import { startGesso, startPeer, type Served, type Server } from './servers.ts';
import type { Race } from './table.ts';

const [OURS, PEER] = ['Gesso', 'llama-server'] as const;
/** One tile and the overview, of 64 tokens each. llama-server's budget does not count the overview. */
const BUDGETS = { ours: 128, peer: 64 };
/** llama-server's idle threads go on spinning for a while. */
const SETTLING_MS = 350;

interface Timed {
  ms: number;
  promptTokens: number;
  readTokens: number;
}

async function firstToken({ address }: Server, messages: object[]): Promise<Timed> {
  await sleep(SETTLING_MS);
  const started = performance.now();
  const reply = await streamReply(`${address}/v1/chat/completions`, { messages, temperature: 0 }, 1);
  const { firstAt, promptTokens, cachedTokens } = reply;
  return { ms: firstAt - started, promptTokens, readTokens: promptTokens - cachedTokens };
}

/** Each round has a picture of its own, which neither server has seen. */
async function conversation(server: Server, round: number): Promise<Timed[]> {
  const word = `PLUM ${round}`;
  const url = `data:image/png;base64,${drawWord(word).toString('base64')}`;
  const content = [
    { type: 'image_url', image_url: { url } },
    { type: 'text', text: 'What does it say?' },
  ];
  const first = [{ role: 'user', content }];
  const second = [
    ...first,
    { role: 'assistant', content: word },
    { role: 'user', content: 'In what colour?' },
  ];
  return [await firstToken(server, first), await firstToken(server, second)];
}

function rowOf(name: string, ours: Timed[], peer: Timed[]): Row {
  const [own, other] = [ours.at(-1), peer.at(-1)];
  if (own?.promptTokens !== other?.promptTokens)
    throw new Error(
      `The prompts differ: ${own?.promptTokens} tokens, and ${other?.promptTokens} for ${PEER}.`,
    );
  return {
    name,
    unit: 'ms',
    ...compare(
      ours.map(({ ms }) => ms),
      peer.map(({ ms }) => ms),
    ),
    peer_name: PEER,
    dispatch: `read ${own?.readTokens} of ${own?.promptTokens} tokens`,
    note: `the peer read ${other?.readTokens}`,
  };
}

export async function imageRows(
  { threads, home, library, peer: build }: Pick<Race, 'threads' | 'home' | 'library' | 'peer'>,
  rounds: number,
): Promise<Row[]> {
  const { path, files } = await realVisionModel();
  const model: Served = { path, options: { contextLength: 4096, threads, parallel: 4 } };
  const peerFlags = ['--mmproj', files.projector ?? '', '--image-max-tokens', String(BUDGETS.peer)];
  const program = await build();
  const servers = new Map<string, Server>();
  try {
    servers.set(OURS, await startGesso(model, join(home, 'image'), ['--image-tokens', String(BUDGETS.ours)]));
    servers.set(PEER, await startPeer(model, program, library, peerFlags));
    // Gesso loads its projector for the first image.
    for (const server of servers.values()) await conversation(server, rounds);
    const times = await interleave(
      [...servers].map(([name, server]) => [name, (round) => conversation(server, round)]),
      rounds,
    );
    return ['first token, a new image', 'first token, a second question about it'].map((name, turn) => {
      const of = (arm: string): Timed[] => times.get(arm)?.flatMap((turns) => turns[turn] ?? []) ?? [];
      return rowOf(name, of(OURS), of(PEER));
    });
  } finally {
    await Promise.all([...servers.values()].map(({ stop }) => stop()));
  }
}
