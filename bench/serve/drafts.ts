// What drafts that need no model gain, through the API: beside llama-server, and beside Gesso without them.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { timingsSchema } from '../../contract/engine.ts';
import { say } from '../../scripts/support/script.ts';
import { quantizedModel } from '../../tests/support/quantized-model.ts';
import { interleave } from '../support/interleave.ts';
import type { Row } from '../support/suite.ts';
import { compare } from './compare.ts';
import { startGesso, startPeer, type Served, type Server } from './servers.ts';
import type { Race } from './table.ts';
import { CALLS, CHATS, EDITS, SCHEMAS, WARM_UP, type Task } from './tasks.ts';

const [OURS, PLAIN, PEER] = ['Gesso', 'no speculation', 'llama-server'] as const;
/** Its n-gram modes draft 48 tokens or more by default, which on a CPU costs more than it saves. */
const NGRAM_MODES = {
  'ngram-simple 3, 3': '--spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 3',
  'ngram-mod 4, 7':
    '--spec-type ngram-mod --spec-ngram-mod-n-match 4 --spec-ngram-mod-n-min 1 --spec-ngram-mod-n-max 7',
};
const TEMPLATE = ['--chat-template-file', join(import.meta.dirname, 'tools.jinja')];
const SETTLING_MS = 50;

interface Part {
  title: string;
  tasks: Task[];
  settings: object;
  rival: typeof PLAIN | typeof PEER;
}

const GREEDY = { temperature: 0, max_tokens: 256 };
/** With one seed, both of Gesso's servers write the same reply. */
const SAMPLED = { seed: 1, reproducible: false, max_tokens: 80 };

const PARTS: Record<string, Part> = {
  edit: { title: 'an edit', tasks: EDITS, settings: GREEDY, rival: PEER },
  schema: { title: 'a JSON schema', tasks: SCHEMAS, settings: GREEDY, rival: PEER },
  tool: {
    title: 'a tool call',
    tasks: CALLS,
    settings: { ...GREEDY, parallel_tool_calls: false },
    rival: PEER,
  },
  chat: { title: 'open chat', tasks: CHATS, settings: SAMPLED, rival: PLAIN },
};
export const DRAFT_PARTS = Object.keys(PARTS);

const answerSchema = z.object({
  choices: z.tuple([z.object({ message: z.object({ tool_calls: z.array(z.unknown()).optional() }) })]),
  usage: z.object({ completion_tokens: z.number() }),
  timings: z.union([
    timingsSchema.transform(({ decode_ms: ms, speculation }) => ({
      ms,
      drafted: 0,
      accepted: 0,
      ...speculation,
    })),
    z
      .object({
        predicted_ms: z.number(),
        draft_n: z.number().default(0),
        draft_n_accepted: z.number().default(0),
      })
      .transform((peer) => ({
        ms: peer.predicted_ms,
        drafted: peer.draft_n,
        accepted: peer.draft_n_accepted,
      })),
  ]),
});

interface Timed {
  wholeMs: number;
  /** From the first token to the last, as the server reports it. */
  tokenMs: number;
  tokens: number;
  drafted: number;
  accepted: number;
}

async function time({ address }: Server, request: Task): Promise<Timed> {
  const started = performance.now();
  const response = await fetch(`${address}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'model', ...request }),
  });
  const text = await response.text();
  const wholeMs = performance.now() - started;
  if (!response.ok) throw new Error(`${address} refused a request: ${text}`);
  const { choices, usage, timings } = answerSchema.parse(JSON.parse(text));
  if (request.tools && !choices[0].message.tool_calls?.length)
    throw new Error(`${address} called no tool: ${text}`);
  const { ms, drafted, accepted } = timings;
  return {
    wholeMs,
    tokenMs: ms / (usage.completion_tokens - 1),
    tokens: usage.completion_tokens,
    drafted,
    accepted,
  };
}

/** llama-server's idle threads spin, so each is stopped while another server is timed. */
async function timeAlone(server: Server, peers: Server[], request: Task): Promise<Timed> {
  const others = peers.filter((peer) => peer !== server);
  for (const { pid } of others) process.kill(pid, 'SIGSTOP');
  try {
    await sleep(SETTLING_MS);
    return await time(server, request);
  } finally {
    for (const { pid } of others) process.kill(pid, 'SIGCONT');
  }
}

function account(replies: Timed[]): string {
  const sum = (key: keyof Timed): number => replies.reduce((total, reply) => total + reply[key], 0);
  return `${sum('accepted')} of ${sum('drafted')} guesses right, in ${sum('tokens')} tokens`;
}

/** For each measure, a row beside the part's rival, and one beside the n-gram mode that did best by it. */
function rowsOf({ title, rival }: Part, times: Map<string, Timed[]>): Row[] {
  const ours = times.get(OURS) ?? [];
  const measures = [
    { name: 'writing', unit: 'tokens/s', key: 'tokenMs', show: (ms: number) => 1000 / ms },
    { name: 'whole request', unit: 'ms', key: 'wholeMs', show: undefined },
  ] as const;
  return measures.flatMap(({ name, unit, key, show }) => {
    const beside = (other: string): Row => {
      const theirs = times.get(other) ?? [];
      const [own, peer] = [ours.map((reply) => reply[key]), theirs.map((reply) => reply[key])];
      return {
        name: `${title}, ${name}`,
        unit,
        peer_name: other in NGRAM_MODES ? `${PEER}, ${other}` : other,
        ...compare(own, peer, show),
        dispatch: account(ours),
        note: `the peer: ${account(theirs)}`,
      };
    };
    const modes = [...times.keys()].filter((arm) => arm in NGRAM_MODES).map(beside);
    return [
      beside(rival),
      ...modes.sort((first, second) => (first.speedup ?? 0) - (second.speedup ?? 0)).slice(0, 1),
    ];
  });
}

/** No request is sent twice to one server, which would draft the second reply from the first. */
export async function draftRows(
  { threads, home, library, peer: build }: Pick<Race, 'threads' | 'home' | 'library' | 'peer'>,
  {
    parts: names,
    quick,
    rounds = quick ? 1 : Infinity,
  }: { parts: string[]; quick: boolean; rounds?: number },
): Promise<Row[]> {
  const parts = names.flatMap((name) => PARTS[name] ?? []);
  const path = await quantizedModel('1.7B', 'Q4_K_M');
  const model: Served = { path, options: { contextLength: 2048, threads, parallel: 4 } };
  const servers = new Map<string, Server>();
  const peers: Server[] = [];
  const modes = Object.entries(NGRAM_MODES).slice(0, quick ? 1 : undefined);
  try {
    servers.set(OURS, await startGesso(model, join(home, 'drafts'), [...TEMPLATE, '--speculation']));
    if (parts.some(({ rival }) => rival === PLAIN))
      servers.set(PLAIN, await startGesso(model, join(home, 'plain'), TEMPLATE));
    const peerFlags = parts.some(({ rival }) => rival === PEER) ? [[PEER, ''] as const, ...modes] : [];
    for (const [name, flags] of peerFlags) {
      const peer = await startPeer(model, await build(), library, [
        ...TEMPLATE,
        ...flags.split(' ').filter(Boolean),
      ]);
      servers.set(name, peer);
      peers.push(peer);
    }
    for (const server of servers.values()) await timeAlone(server, peers, WARM_UP);

    const rows: Row[] = [];
    for (const part of parts) {
      say(`Timing ${part.title}`);
      const requests = part.tasks.slice(0, rounds).map((task) => ({ ...task, ...part.settings }));
      const arms = [...servers].filter(
        ([name, server]) => name === OURS || peers.includes(server) === (part.rival === PEER),
      );
      const times = await interleave<Timed>(
        arms.map(([name, server]) => [name, (round) => timeAlone(server, peers, requests[round] ?? WARM_UP)]),
        requests.length,
      );
      rows.push(...rowsOf(part, times));
    }
    return rows;
  } finally {
    await Promise.all([...servers.values()].map(({ stop }) => stop()));
  }
}
