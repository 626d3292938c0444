import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildMain } from '../../scripts/app/main.ts';
import { interleave } from '../support/interleave.ts';
import type { Row } from '../support/suite.ts';
import { compare } from './compare.ts';
import { streamReply } from './request.ts';
import { gessoCommand, startInstalledGesso, startPeer, type Served, type Server } from './servers.ts';

const PEER = 'llama-server';
const QUESTION = 'What is the capital of France?';
/** For the system to take back the memory of the program before. */
const SETTLING_MS = 200;

async function untilFirstToken(start: () => Promise<Server>): Promise<number> {
  await sleep(SETTLING_MS);
  const started = performance.now();
  const { address, stop } = await start();
  const fields = { messages: [{ role: 'user', content: QUESTION }], temperature: 0 };
  const { firstAt } = await streamReply(`${address}/v1/chat/completions`, fields, 1).finally(stop);
  return firstAt - started;
}

async function untilFirstText(model: Served, home: string): Promise<number> {
  const { program, args, env } = gessoCommand('installed', 'run', model, home);
  await sleep(SETTLING_MS);
  const started = performance.now();
  const child = spawn(program, [...args, '--temperature', '0', '--max-tokens', '1', QUESTION], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let firstAt: number | undefined;
  child.stdout.on('data', () => (firstAt ??= performance.now()));
  const [log] = await Promise.all([text(child.stderr), once(child, 'close')]);
  if (child.exitCode !== 0 || firstAt === undefined) throw new Error(`gesso run wrote no reply:\n${log}`);
  return firstAt - started;
}

/** From starting the built command to its first token, with the model's file in the page cache. */
export async function launchRows(
  model: Served,
  { home, library, peer }: { home: string; library: string; peer: string },
  rounds: number,
): Promise<Row[]> {
  await buildMain();
  const known = join(home, 'known');
  const ours: [string, (round: number) => Promise<number>][] = [
    ['gesso serve', () => untilFirstToken(() => startInstalledGesso(model, known))],
    ['gesso run', () => untilFirstText(model, known)],
    [
      'gesso serve, the first time',
      (round) => untilFirstToken(() => startInstalledGesso(model, join(home, `new-${round}`))),
    ],
  ];
  const arms: typeof ours = [...ours, [PEER, () => untilFirstToken(() => startPeer(model, peer, library))]];
  // It fills the compile cache and the data folder.
  await interleave(arms, 1);
  const times = await interleave(
    arms.map(([name, measure]) => [name, (round) => measure(round + 1)]),
    rounds,
  );
  return ours.map(([name]) => ({
    name: `launch to first token, ${name}`,
    unit: 'ms',
    ...compare(times.get(name) ?? [], times.get(PEER) ?? []),
    peer_name: PEER,
    dispatch: name.endsWith('first time') ? 'an empty data folder' : 'a model that has run before',
  }));
}
