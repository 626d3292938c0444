// What a costly request does to another client, whose reply is streaming from the same model.
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request, type IncomingMessage, type Server as HttpServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openServices } from '../../main/services/services.ts';
import { realModel } from '../../tests/support/real-model.ts';
import { startGesso, type Server } from '../serve/servers.ts';
import type { Row } from '../support/suite.ts';
import { COSTLY_REQUESTS, ORDINARY, TEMPLATE, type CostlyRequest } from './costly-requests.ts';

/** Work that goes on after the answer would show in this time. */
const AFTERMATH_MS = 1500;
const GIVE_UP_MS = 70_000;

interface Disturbance {
  pauseMs: number;
  answer: string;
  /** Of the server and its engine together. Linux alone tells. */
  peakBytes: number;
}

async function post(url: string, body: Buffer, signal: AbortSignal): Promise<IncomingMessage> {
  const call = request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    agent: false,
    signal,
  });
  const [response] = (await once(call.end(body), 'response')) as [IncomingMessage];
  return response;
}

function family(pid: number): number[] {
  if (process.platform !== 'linux') return [];
  const isChild = (id: string): boolean => {
    try {
      return readFileSync(`/proc/${id}/status`, 'utf8').includes(`PPid:\t${pid}\n`);
    } catch {
      return false;
    }
  };
  return [pid, ...readdirSync('/proc').filter(isChild).map(Number)];
}

/** How far the peak of resident memory rises from now on. */
function watchMemory(pids: number[]): () => number {
  const total = (field: string): number =>
    pids.reduce((sum, pid) => {
      const kilobytes = new RegExp(`${field}:\\s*(\\d+)`).exec(
        readFileSync(`/proc/${pid}/status`, 'utf8'),
      )?.[1];
      return sum + Number(kilobytes) * 1024;
    }, 0);
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = total('VmRSS');
  return () => total('VmHWM') - before;
}

async function disturb({ address, pid }: Server, costly: CostlyRequest): Promise<Disturbance> {
  const { route = '/v1/chat/completions', patienceMs = GIVE_UP_MS } = costly;
  const body = Buffer.from(JSON.stringify(costly.body()));
  const stop = new AbortController();
  const endless = { prompt: 'Once upon a time', max_tokens: 4000, ignore_eos: true, stream: true };
  const stream = await post(`${address}/v1/completions`, Buffer.from(JSON.stringify(endless)), stop.signal);
  await once(stream, 'data');
  const rise = watchMemory(family(pid));
  const startedAt = performance.now();
  let [lastAt, pauseMs] = [startedAt, 0];
  const onData = (): void => {
    pauseMs = Math.max(pauseMs, performance.now() - lastAt);
    lastAt = performance.now();
  };
  stream.on('data', onData).on('error', () => undefined);

  const answer = await post(address + route, body, AbortSignal.timeout(patienceMs)).then(
    async (response) => `${response.statusCode} of ${(await text(response)).length} characters`,
    () => 'no answer',
  );
  const answeredMs = performance.now() - startedAt;
  await sleep(AFTERMATH_MS);
  if (stream.complete) throw new Error(`The other client's reply ended beside ${costly.name}.`);
  onData();
  stop.abort();
  return { pauseMs, answer: `${answer} in ${answeredMs.toFixed(0)} ms`, peakBytes: rise() };
}

/** The real model, relabelled to use the pre-tokeniser that recurses deepest. */
async function writeModel(path: string): Promise<void> {
  const file = readFileSync((await realModel()).path);
  file.write('gpt-4o', file.indexOf('smollm', file.indexOf('tokenizer.ggml.pre')));
  writeFileSync(path, file);
}

/** Adds a remote engine that lists a model, and answers nothing else. */
async function silentRemote(home: string): Promise<HttpServer> {
  const remote = createServer(({ method, url }, response) => {
    if (url === '/v1/models') response.end(JSON.stringify({ data: [{ id: 'model' }] }));
    else if (method === 'GET') response.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  await once(remote, 'listening');
  const services = openServices({ home });
  await services.remotes.add({
    name: 'silent',
    url: `http://127.0.0.1:${(remote.address() as AddressInfo).port}/v1`,
  });
  await services.close();
  return remote;
}

/** Each request gets a fresh server, so that the rise in memory is its own. */
export async function neighbourRows(folder: string): Promise<Row[]> {
  const [path, template, home] = [
    join(folder, 'model.gguf'),
    join(folder, 'chat.jinja'),
    join(folder, 'home'),
  ];
  await writeModel(path);
  writeFileSync(template, TEMPLATE);
  const remote = await silentRemote(home);
  const served = { path, options: { contextLength: 8192, threads: 2, parallel: 8 } };
  const rows: Row[] = [];
  try {
    for (const costly of COSTLY_REQUESTS) {
      const server = await startGesso(served, home, ['--chat-template-file', template]);
      try {
        const usual = await disturb(server, ORDINARY);
        const { pauseMs, answer, peakBytes } = await disturb(server, costly);
        rows.push({
          name: `Longest pause of a stream, beside ${costly.name}`,
          unit: 'ms',
          ours: pauseMs,
          peer: usual.pauseMs,
          peer_name: ORDINARY.name,
          speedup: usual.pauseMs / pauseMs,
          dispatch: answer,
          note: peakBytes > 0 ? `memory +${(peakBytes / 1e6).toFixed(0)} MB` : undefined,
        });
      } finally {
        await server.stop();
      }
    }
  } finally {
    remote.close();
  }
  return rows;
}
