import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { prepareDataFolder } from '../../main/store/data-folder.ts';
import { interleave } from '../support/interleave.ts';
import { median } from '../support/statistics.ts';
import type { Row } from '../support/suite.ts';
import { SAMPLINGS } from './clients.ts';
import { compare } from './compare.ts';
import { costsOf, measureLimits, shareOfLimit, type Pass } from './limits.ts';
import type { PassTimes } from './pass-main.ts';
import { streamReply } from './request.ts';
import { startGesso, startPeer, type Served, type Server } from './servers.ts';
import { freshTokens } from './texts.ts';

interface Workload {
  title: string;
  clients: number;
  /** The new tokens of each client's prompt, and those of its reply. */
  prompt: number;
  reply: number;
  /** Tokens that come before the new ones in every round. The clock then starts at the reply's first token. */
  context?: number;
  rounds: number;
}

/** In the order in which they run, which leaves the fullest cache for last. */
const WORKLOADS: Record<string, Workload> = {
  reply: { title: 'a reply', clients: 1, prompt: 2, reply: 32, rounds: 6 },
  throughput: { title: '8 clients', clients: 8, prompt: 2, reply: 16, rounds: 3 },
  prompt: { title: 'reading 512 tokens', clients: 1, prompt: 512, reply: 1, rounds: 3 },
  long: { title: 'a reply after 4,096 tokens', clients: 1, prompt: 2, reply: 17, context: 4094, rounds: 3 },
};
const WARM_UP: Workload = { title: 'warming up', clients: 1, prompt: 16, reply: 4, rounds: 1 };
const PASS = { rows: 4, rounds: 12 };

export const TABLE_PARTS = [...Object.keys(WORKLOADS), 'pass'];

/** Time for a server to tidy up after a reply, and for Gesso's threads to stop spinning. */
const SETTLING_MS = 60;

export interface Race {
  name: string;
  parts: string[];
  path: string;
  threads: number;
  rounds: number | undefined;
  home: string;
  /** The folder of llama.cpp's libraries. */
  library: string;
  peer: () => Promise<string>;
}

/** Our times and the peer's for `count` passes, in milliseconds. */
interface Timed {
  title: string;
  times: [ours: number[], peer: number[]];
  pass: Pass;
  count: number;
  dispatch: string;
}

async function timeRound({ address }: Server, prompts: number[][], workload: Workload): Promise<number> {
  const started = performance.now();
  const replies = await Promise.all(
    prompts.map((prompt) =>
      streamReply(`${address}/v1/completions`, { prompt, ...SAMPLINGS.default }, workload.reply),
    ),
  );
  const ended = performance.now();
  await sleep(SETTLING_MS);
  if (workload.context) return ended - Math.min(...replies.map(({ firstAt }) => firstAt));
  if (replies.some(({ cachedTokens }) => cachedTokens !== 0))
    throw new Error(`${address} did not report that it read the whole prompt.`);
  return ended - started;
}

/** llama-server's idle threads spin for up to half a second, so it is stopped while Gesso is timed. */
async function alone(peer: Server, time: () => Promise<number>): Promise<number> {
  process.kill(peer.pid, 'SIGSTOP');
  return time().finally(() => process.kill(peer.pid, 'SIGCONT'));
}

async function timeWorkload(ours: Server, peer: Server, workload: Workload): Promise<Timed['times']> {
  const { clients, prompt, context = 0, rounds } = workload;
  const shared = freshTokens(context);
  const prompts = Array.from({ length: rounds }, () =>
    Array.from({ length: clients }, () => [...shared, ...freshTokens(prompt)]),
  );
  const times = await interleave(
    [
      ['ours', (round) => alone(peer, () => timeRound(ours, prompts[round] ?? [], workload))],
      ['peer', (round) => timeRound(peer, prompts[round] ?? [], workload)],
    ],
    rounds,
  );
  return [times.get('ours') ?? [], times.get('peer') ?? []];
}

function passesOf({ clients, prompt, reply, context }: Workload): Pick<Timed, 'pass' | 'count'> {
  if (reply === 1) return { pass: { rows: prompt, outputs: 1 }, count: 1 };
  return { pass: { rows: clients, outputs: clients, context }, count: context ? reply - 1 : reply };
}

/** The engine's own account of whose kernels ran. */
function dispatchIn(lines: string[]): string {
  const accounts = lines.flatMap((line) => /\S+ kernels (\(.*\) )?computed .*/.exec(line)?.[0] ?? []);
  if (accounts.length === 0) throw new Error('The engine did not say whose kernels ran.');
  return accounts.join('; ').replaceAll(/ kernels| computed|the products of | weights|, because [^;]*/g, '');
}

async function timeRequests(race: Race, workloads: Workload[]): Promise<Timed[]> {
  const { path, threads, rounds, home } = race;
  const model: Served = { path, options: { contextLength: 6144, threads, parallel: 8 } };
  const program = await race.peer();
  const ours = await startGesso(model, home);
  let peer: Server | undefined;
  try {
    peer = await startPeer(model, program, race.library);
    await timeWorkload(ours, peer, WARM_UP);
    const timed: Timed[] = [];
    for (const workload of workloads) {
      const times = await timeWorkload(ours, peer, { ...workload, rounds: rounds ?? workload.rounds });
      const dispatch = dispatchIn(readFileSync(prepareDataFolder(home).log, 'utf8').split('\n'));
      timed.push({ title: workload.title, times, dispatch, ...passesOf(workload) });
    }
    return timed;
  } finally {
    await Promise.all([ours.stop(), peer?.stop()]);
  }
}

async function timePass({ path, threads }: Race): Promise<Timed> {
  const { rows, rounds } = PASS;
  const args = [join(import.meta.dirname, 'pass-main.ts'), path, threads, rows, rounds].map(String);
  const { stdout } = await promisify(execFile)(process.execPath, args);
  const { ours, ggml, messages } = JSON.parse(stdout) as PassTimes;
  const [title, pass] = [`a pass of ${rows} rows`, { rows, outputs: rows }];
  return { title, times: [ours, ggml], pass, count: 1, dispatch: dispatchIn(messages) };
}

/** One model's rows, each with its share of the limits that the machine showed just before. */
export async function tableRows(race: Race): Promise<Row[]> {
  const costs = await costsOf(race.path);
  const limits = await measureLimits(race.threads);
  const rowOf = (peer: string, { title, times, pass, count, dispatch }: Timed): Row => ({
    name: `${race.name}, ${title}`,
    unit: 'tokens/s',
    peer_name: peer,
    ...compare(...times, (milliseconds) => (1000 * pass.rows * count) / milliseconds),
    dispatch,
    note: shareOfLimit(costs.of(pass), median(times[0]) / count, limits),
  });
  const workloads = Object.entries(WORKLOADS)
    .filter(([part, { context }]) => race.parts.includes(part) && (!context || costs.hasGroupedQueries))
    .map(([, workload]) => workload);
  const requests = workloads.length > 0 ? await timeRequests(race, workloads) : [];
  const passes = race.parts.includes('pass') ? [await timePass(race)] : [];
  return [
    ...requests.map((timed) => rowOf('llama-server', timed)),
    ...passes.map((timed) => rowOf('ggml', timed)),
  ];
}
