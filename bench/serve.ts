import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { realModel } from '../tests/support/real-model.ts';
import { clientRows, type Load } from './serve/clients.ts';
import { lookupRows } from './serve/lookup.ts';
import { reopenRow } from './serve/reopen.ts';
import { startGesso, startPeer, type Served } from './serve/servers.ts';
import { buildLlamaServer } from './support/llama-server.ts';
import type { Row, Suite } from './support/suite.ts';

/** The fewer the clients, the closer the race and the shorter a round. */
const LOADS: Record<string, Load> = {
  '1-client': { clients: 1, rounds: 24 },
  '4-clients': { clients: 4, rounds: 8 },
  '8-clients': { clients: 8, rounds: 6 },
};

export const PARTS = [...Object.keys(LOADS), 'lookup', 'reopen'];

async function race(model: Served, library: string, home: string, loads: Load[]): Promise<Row[]> {
  const program = await buildLlamaServer(library);
  const ours = await startGesso(model, home);
  try {
    const peer = await startPeer(model, program, library);
    return await clientRows(ours.address, peer.address, loads).finally(peer.stop);
  } finally {
    await ours.stop();
  }
}

export const suite: Suite = async ({ quick, parts = PARTS }) => {
  const { llama, folder } = await openLibrary({ useGpu: false });
  const options = { contextLength: 8192, threads: defaultThreads(llama), gpuLayers: 0, parallel: 8 };
  const model = { ...(await realModel()), options };
  const loads = parts
    .flatMap((part) => LOADS[part] ?? [])
    .map((load) => (quick ? { ...load, rounds: 1 } : load));
  const home = await mkdtemp(join(tmpdir(), 'gesso-bench-'));
  try {
    return [
      ...(loads.length > 0 ? await race(model, folder, home, loads) : []),
      ...(parts.includes('lookup')
        ? lookupRows(model, quick ? { edits: 2, chats: 6 } : { edits: 8, chats: 12 })
        : []),
      ...(parts.includes('reopen') ? [await reopenRow(model, join(home, 'prompts'), quick ? 1 : 3)] : []),
    ];
  } finally {
    await llama.dispose();
    await rm(home, { recursive: true, force: true });
  }
};
