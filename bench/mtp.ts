// Replies with an MTP head, at a SYNTHETIC acceptance: the weights are random, so both servers toss a coin for each
// drafted token. Everything else, the head's passes included, really runs.
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { defaultThreads, openLibrary } from '../main/engine/process/load/library.ts';
import { say } from '../scripts/support/script.ts';
import { englishPassages } from './mtp/passages.ts';
import { bestPeer } from './mtp/peer.ts';
import { ACCEPTANCE_VARIABLE, SCRIPTS_VARIABLE, type Script } from './mtp/scripts.ts';
import { SAMPLINGS } from './serve/clients.ts';
import { compare } from './serve/compare.ts';
import { modelsMatching } from './serve/models.ts';
import { streamReply } from './serve/request.ts';
import { startGesso, startPeer, type Served, type Server } from './serve/servers.ts';
import { interleave } from './support/interleave.ts';
import { buildLlamaServer } from './support/llama-server.ts';
import { scratchFolder, type Row, type Suite } from './support/suite.ts';

const ACCEPTANCES = [0.6, 0.8];
const PROMPT_TOKENS = 32;
const PLACES = {
  cpu: {
    model: 'random-2b-mtp-*',
    onGpu: false,
    replyTokens: 128,
    trialTokens: 32,
    rounds: 6,
    depths: [1, 2, 3],
  },
  gpu: {
    model: 'random-9b-mtp-*',
    onGpu: true,
    replyTokens: 512,
    trialTokens: 256,
    rounds: 6,
    depths: [2, 3, 4, 5],
  },
};

export const PARTS = Object.keys(PLACES);
export const FLAGS = ['rounds', 'peer'];

async function timeReply({ address }: Server, { prompt, reply }: Script): Promise<number> {
  const started = performance.now();
  await streamReply(`${address}/v1/completions`, { prompt, ...SAMPLINGS.default }, reply.length);
  return performance.now() - started;
}

/** Its engine loads the stand-in for acceptance, which no other process that starts from here should. */
async function startSynthetic(
  model: Served,
  home: string,
  scripts: Script[],
  acceptance: number,
): Promise<Server> {
  const { env } = process;
  const hook = pathToFileURL(join(import.meta.dirname, 'mtp', 'synthetic-acceptance.ts'));
  const synthetic = {
    [SCRIPTS_VARIABLE]: JSON.stringify(scripts),
    [ACCEPTANCE_VARIABLE]: String(acceptance),
  };
  process.env = { ...env, ...synthetic, NODE_OPTIONS: `--import ${hook.href}` };
  const starting = startGesso(model, home, ['--speculation']);
  process.env = env;
  return starting;
}

export const suite: Suite = async ({ quick, parts = ['cpu'], rounds: wanted, peer }) => {
  const rows: Row[] = [];
  using home = scratchFolder();
  for (const [part, place] of Object.entries(PLACES).filter(([name]) => parts.includes(name))) {
    const { llama, folder, backend } = await openLibrary({ useGpu: place.onGpu });
    if (place.onGpu && backend === 'cpu') throw new Error('The part "gpu" needs a GPU.');
    const program = peer === undefined ? await buildLlamaServer(folder) : resolve(peer);
    const rounds = wanted ?? (quick ? 2 : place.rounds);
    const scripts = await englishPassages(rounds + 1, PROMPT_TOKENS, place.replyTokens);
    for (const [name, make] of modelsMatching([place.model])) {
      const model = {
        path: await make(),
        onGpu: place.onGpu,
        options: { contextLength: 4096, threads: defaultThreads(llama), parallel: 4 },
      };
      const start = (flags: string[]): Promise<Server> =>
        startPeer(model, program, folder, ['--parallel', '1', ...flags]);
      say(`Finding llama-server's best configuration for ${name}`);
      const configurationAt = await bestPeer(start, place);

      for (const acceptance of ACCEPTANCES) {
        say(`Timing ${name} at ${acceptance}`);
        const { title, flags, note } = configurationAt(acceptance);
        await using servers = new AsyncDisposableStack();
        const ours = await startSynthetic(model, join(home.path, part), scripts, acceptance);
        servers.defer(ours.stop);
        const theirs = await start(flags);
        servers.defer(theirs.stop);
        const time =
          (server: Server) =>
          async (round: number): Promise<number> => {
            const script = scripts[round] ?? { prompt: [], reply: [] };
            // llama-server's idle threads spin for a while.
            if (server === ours) process.kill(theirs.pid, 'SIGSTOP');
            return timeReply(server, script).finally(() => process.kill(theirs.pid, 'SIGCONT'));
          };
        for (const server of [ours, theirs]) await time(server)(rounds);
        const times = await interleave(
          [
            ['ours', time(ours)],
            ['peer', time(theirs)],
          ],
          rounds,
        );
        rows.push({
          name: `${name} on the ${part.toUpperCase()}, synthetic acceptance of ${acceptance}`,
          unit: 'tokens/s',
          peer_name: `llama-server, ${title}`,
          ...compare(
            times.get('ours') ?? [],
            times.get('peer') ?? [],
            (ms) => (1000 * place.replyTokens) / ms,
          ),
          dispatch: `${backend}, whole requests over HTTP`,
          note,
        });
      }
    }
    await llama.dispose();
  }
  return rows;
};
