import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { say } from '../scripts/support/script.ts';
import { realModel } from '../tests/support/real-model.ts';
import { afterLongChatRows } from './serve/after-long-chat.ts';
import { clientRows, type Load } from './serve/clients.ts';
import { DRAFT_PARTS, draftRows } from './serve/drafts.ts';
import { imageRows } from './serve/image.ts';
import { launchRows } from './serve/launch.ts';
import { modelsMatching } from './serve/models.ts';
import { reopenRow } from './serve/reopen.ts';
import { startGesso, startPeer, type Served } from './serve/servers.ts';
import { TABLE_PARTS, tableRows, type Race } from './serve/table.ts';
import { buildLlamaServer, buildSeeingLlamaServer } from './support/llama-server.ts';
import type { Row, Suite, SuiteOptions } from './support/suite.ts';

/** The fewer the clients, the closer the race and the shorter a round. */
const LOADS: Record<string, Load> = {
  '1-client': { clients: 1, rounds: 24 },
  '4-clients': { clients: 4, rounds: 8 },
  '8-clients': { clients: 8, rounds: 6 },
};

export const PARTS = [
  ...TABLE_PARTS,
  ...Object.keys(LOADS),
  ...DRAFT_PARTS,
  'reopen',
  'launch',
  'after-long-chat',
  'image',
];
export const FLAGS = ['model', 'rounds', 'peer'];

const DEFAULT_MODELS = ['smollm2-*', 'random-{qwen,gemma,moe}*'];
/** The other parts would say little more of the other types, so they run on these unless they are asked for. */
const MAIN_MODELS = /q4_k_m|mxfp4/;
const PARTS_FOR_ALL = ['reply', 'prompt'];

type Setting = Pick<Race, 'threads' | 'home' | 'library' | 'peer'>;

async function table({ quick, parts, model, rounds }: SuiteOptions, setting: Setting): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, make] of modelsMatching(model ?? DEFAULT_MODELS)) {
    const offered = MAIN_MODELS.test(name) || (model && parts) ? TABLE_PARTS : PARTS_FOR_ALL;
    const chosen = offered.filter((part) => parts?.includes(part) ?? true);
    if (chosen.length === 0) continue;
    say(`Timing ${name}`);
    const own = { name, path: await make(), parts: chosen, home: join(setting.home, name) };
    rows.push(...(await tableRows({ ...setting, ...own, rounds: rounds ?? (quick ? 2 : undefined) })));
  }
  return rows;
}

async function race(model: Served, { home, library, peer: build }: Setting, loads: Load[]): Promise<Row[]> {
  const program = await build();
  const ours = await startGesso(model, home);
  try {
    const peer = await startPeer(model, program, library);
    return await clientRows(ours.address, peer.address, loads).finally(peer.stop);
  } finally {
    await ours.stop();
  }
}

/** The parts that time the engine around the forward pass, on the smallest real model. */
async function engineRows({ quick, parts = PARTS, rounds }: SuiteOptions, setting: Setting): Promise<Row[]> {
  const { threads, home } = setting;
  const options = { contextLength: 8192, threads, gpuLayers: 0, parallel: 8 };
  const model = { ...(await realModel()), options };
  const loads = parts
    .flatMap((part) => LOADS[part] ?? [])
    .map((load) => ({ ...load, rounds: rounds ?? (quick ? 1 : load.rounds) }));
  return [
    ...(loads.length > 0 ? await race(model, setting, loads) : []),
    ...(parts.includes('reopen') ? [await reopenRow(model, join(home, 'prompts'), quick ? 1 : 3)] : []),
    ...(parts.includes('launch')
      ? await launchRows(model, { ...setting, peer: await setting.peer() }, rounds ?? (quick ? 2 : 12))
      : []),
    ...(parts.includes('after-long-chat')
      ? await afterLongChatRows(model, home, rounds ?? (quick ? 2 : 24))
      : []),
  ];
}

export const suite: Suite = async (options) => {
  const { model, parts = model ? TABLE_PARTS : PARTS, peer } = options;
  const enginePart = parts.find((part) => !TABLE_PARTS.includes(part));
  if (model && enginePart)
    throw new Error(`The part "${enginePart}" has its own model, and takes no --model.`);
  const { llama, folder } = await openLibrary({ useGpu: false });
  const peerBy = (build: typeof buildLlamaServer) => async () =>
    peer === undefined ? await build(folder) : resolve(peer);
  const setting: Setting = {
    threads: defaultThreads(llama),
    home: await mkdtemp(join(tmpdir(), 'gesso-bench-')),
    library: folder,
    peer: peerBy(buildLlamaServer),
  };
  try {
    const rows = [
      ...(await table(options, setting)),
      ...(parts.some((part) => DRAFT_PARTS.includes(part))
        ? await draftRows(setting, { ...options, parts })
        : []),
      ...(enginePart ? await engineRows(options, setting) : []),
      ...(parts.includes('image')
        ? await imageRows(
            { ...setting, peer: peerBy(buildSeeingLlamaServer) },
            options.rounds ?? (options.quick ? 1 : 6),
          )
        : []),
    ];
    if (rows.length === 0) throw new Error('The part "long" needs a model with grouped queries.');
    return rows;
  } finally {
    await llama.dispose();
    await rm(setting.home, { recursive: true, force: true });
  }
};
