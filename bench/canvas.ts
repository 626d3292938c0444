import type { CanvasSettings } from '../contract/canvas.ts';
import { loadAddon } from '../main/engine/process/addon/addon.ts';
import type { DenoiserSetup } from '../main/engine/process/jobs/setup.ts';
import { defaultThreads } from '../main/engine/process/load/library.ts';
import { cpuLibrary, openInProcess } from '../tests/support/denoiser.ts';
import { TELLER_MODEL } from '../tests/support/diffusion-models.ts';
import { gemmaOnCpu } from './gemma/cpu.ts';
import { benchModel, headShare } from './canvas/model.ts';
import { buildPeer, PEER, timePeer, type PeerTimes } from './canvas/peer.ts';
import { median } from './support/statistics.ts';
import { alone, type Row, type Suite } from './support/suite.ts';

const PROMPT = 'Tell me a long story about a lighthouse keeper, please.'.repeat(10).slice(0, 512);
const LENGTH = 128;
const BLOCK_LENGTH = 32;
const STEPS = 32;
const ROUNDS = 3;
const TOTAL = PROMPT.length + LENGTH;
/** With no threshold both programs reveal the same number of tokens at each step. */
const SETTINGS: CanvasSettings = { length: LENGTH, block_length: BLOCK_LENGTH, steps: STEPS, threshold: 0 };

type Model = Awaited<ReturnType<typeof openInProcess>>;
type Reply = Awaited<ReturnType<Model['ask']>>;

function routeOf({ kinds }: Reply): string {
  return kinds.filter((kind) => /^(canvas|sampler)\./.test(kind)).join(', ');
}

/** One reply from each arm, taken one after the other. */
interface Round {
  exact: Reply;
  peer: PeerTimes;
  cached: Reply;
}

function speedRows(name: string, rounds: Round[], arm: 'exact' | 'cached'): Row[] {
  const replies = rounds.map((round) => round[arm]);
  if (replies.some(({ steps }) => steps.length !== STEPS))
    throw new Error(`A reply did not take ${STEPS} steps.`);
  const row = (what: string, ours: number[], theirs: number[], remark = ''): Row => {
    const ratios = theirs.map((time, index) => time / (ours[index] ?? NaN));
    return {
      name: `${what}, ${name}`,
      unit: 'ms',
      ours: median(ours),
      peer: median(theirs),
      peer_name: PEER,
      speedup: median(ratios),
      dispatch: replies[0] ? routeOf(replies[0]) : '',
      note: `rounds gave ${ratios.map((ratio) => ratio.toFixed(2)).join(', ')}${remark}`,
    };
  };
  return [
    row(
      'step',
      replies.map(({ timings }) => timings.decode_ms / STEPS),
      rounds.map(({ peer }) => peer.working / STEPS),
    ),
    row(
      'whole reply',
      replies.map(({ timings }) => timings.prompt_ms + timings.decode_ms),
      rounds.map(({ peer }) => peer.whole),
      `; the peer also runs ${PROMPT.length / BLOCK_LENGTH} passes that reveal nothing`,
    ),
  ];
}

function overheadRow(name: string, reply: Reply): Row {
  const forward = reply.steps.reduce((sum, step) => sum + step.predictedAt - step.startedAt, 0);
  const note = 'sampling, the schedule, frames and text, all on one thread';
  return alone(
    `outside the forward pass, ${name}`,
    '%',
    100 * (1 - forward / reply.timings.decode_ms),
    routeOf(reply),
    note,
  );
}

function changedRow(name: string, pairs: [exact: Reply, cached: Reply][]): Row {
  const same = pairs.flatMap(([exact, cached]) =>
    Array.from(
      { length: Math.max(exact.tokens.length, cached.tokens.length) },
      (_, index) => exact.tokens[index] === cached.tokens[index],
    ),
  );
  const changed = same.filter((isSame) => !isSame).length;
  const note = `${changed} of ${same.length} tokens, greedy`;
  const dispatch = pairs[0] ? routeOf(pairs[0][1]) : '';
  return alone(
    `tokens changed by the prefix cache, ${name}`,
    '%',
    (100 * changed) / same.length,
    dispatch,
    note,
  );
}

async function trainedPairs(): Promise<[exact: Reply, cached: Reply][]> {
  const { ask } = await openInProcess(TELLER_MODEL, { gpuLayers: 0, threads: 1 });
  const stories = ['fox', 'owl', 'cat', 'bear', 'hare', 'crow'].map(
    (hero) => `Tell me a story about the ${hero}`,
  );
  const sorts = ['5 3 9 1 7', '8 2 6 4 0 1', '7 1 8 3 9 0 2 6 5', '4 9 2 7 0 5 3 8'].map(
    (digits) => `sort ${digits}`,
  );
  const pairs: [Reply, Reply][] = [];
  for (const prompt of [...stories, ...sorts])
    pairs.push([await ask(prompt), await ask(prompt, { prefix_cache: true })]);
  return pairs;
}

/** A pass that gives every position logits, as the peer's does, beside one that gives a single position logits. */
function headRow({ path, twin, context, traits }: DenoiserSetup): Row {
  const addon = loadAddon();
  const model = addon.loadModel(path, { gpuLayers: 0, architecture: twin });
  const network = new addon.MaskedContext(model, { ...context, outputsPerSequence: TOTAL }, traits.maskToken);
  const tokens = Int32Array.from({ length: TOTAL }, (_, index) => index);
  const time = (rows: number): number => {
    const started = performance.now();
    network.forward(0, tokens, tokens.subarray(0, rows));
    return performance.now() - started;
  };
  time(TOTAL);
  const share = median(Array.from({ length: 3 }, () => 1 - time(1) / time(TOTAL)));
  const note = `by time, with the last feed-forward layer; the head alone is ${Math.round(100 * headShare(TOTAL))}% of the multiplications`;
  return alone("output head's share of a pass with all logits", '%', 100 * share, `loaded as ${twin}`, note);
}

async function memoryRow(model: Model): Promise<Row> {
  const afterReplies = async (count: number): Promise<number> => {
    for (let reply = 0; reply < count; reply++)
      await model.ask('Go on.', { length: BLOCK_LENGTH, threshold: 0 });
    return process.memoryUsage.rss() / 2 ** 20;
  };
  const before = await afterReplies(1);
  const after = await afterReplies(4);
  const note = `from ${Math.round(before)} MiB resident`;
  return alone(
    `memory growth over ${4 * BLOCK_LENGTH} steps`,
    'MiB',
    after - before,
    'canvas.masked.exact',
    note,
  );
}

const masked: Suite = async ({ quick, rounds: roundCount = quick ? 1 : ROUNDS }) => {
  const { llama, folder } = await cpuLibrary();
  const threads = defaultThreads(llama);
  const path = benchModel(quick ? 2 : 12);
  const program = await buildPeer(folder);
  const model = await openInProcess(path, { gpuLayers: 0, threads, contextLength: TOTAL });

  const work = { path, prompt: PROMPT, length: LENGTH, blockLength: BLOCK_LENGTH, steps: STEPS, threads };
  const takeRound = async (): Promise<Round> => ({
    exact: await model.ask(PROMPT, SETTINGS),
    peer: await timePeer(program, folder, work),
    cached: await model.ask(PROMPT, { ...SETTINGS, prefix_cache: true }),
  });
  const { exact, cached, peer } = await takeRound();
  const rounds = [{ exact, cached, peer }];
  while (rounds.length < roundCount) rounds.push(await takeRound());
  const rows = [
    ...speedRows('exact', rounds, 'exact'),
    ...speedRows('prefix cache (approximate)', rounds, 'cached'),
    overheadRow('exact', exact),
    overheadRow('prefix cache', cached),
    changedRow('random weights', [[exact, cached]]),
    changedRow('a trained model', await trainedPairs()),
    await memoryRow(model),
    headRow(model.setup),
  ];
  return rows;
};

const ALL: Record<string, Suite> = { masked, gemma: gemmaOnCpu };

export const PARTS = Object.keys(ALL);
export const FLAGS = ['rounds', 'peer'];

export const suite: Suite = async (options) => {
  const { llama } = await cpuLibrary();
  const rows: Row[] = [];
  for (const [name, part] of Object.entries(ALL)) {
    if (options.parts?.includes(name) ?? true) rows.push(...(await part(options)));
  }
  await llama.dispose();
  return rows;
};
