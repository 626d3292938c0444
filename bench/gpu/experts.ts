// A mixture of experts that does not fit the card, through both servers' HTTP APIs. They cannot share the card, so
// each placement is timed in turn, on the same prompts.
import { GgufInsights, readGgufFileInfo } from 'node-llama-cpp';
import { z } from 'zod';
import { formatBytes } from '../../contract/format.ts';
import { Layers } from '../../main/engine/process/load/layers.ts';
import type { Library } from '../../main/engine/process/load/library.ts';
import { vocabularyOf } from '../../main/engine/process/load/process-memory.ts';
import { say } from '../../scripts/support/script.ts';
import { seededRandom } from '../../tests/sampler/support/peer.ts';
import { streamReply } from '../serve/request.ts';
import { startGesso, startPeer, type Served, type Server } from '../serve/servers.ts';
import type { HeldCard } from '../support/card.ts';
import { median } from '../support/statistics.ts';
import { alone, type Row } from '../support/suite.ts';

const MIB = 2 ** 20;
/** llama-server's default batch, and the one that Gesso takes for experts in main memory. */
const BATCHES = [512, 2048];
/** What llama-server leaves free of the card, for the buffers that grow during a longer prompt. */
const PEER_SPARE = 100 * MIB;
/** The first tokens of a random model's vocabulary are bytes and control tokens. */
const FIRST_WORD = 1000;

export interface Race {
  model: Served;
  library: Library;
  peer: string;
  home: string;
  promptTokens: number;
  replyTokens: number;
  rounds: number;
}

/** Tokens a second in each round, and bytes of the card. */
interface Timing {
  name: string;
  prompt: number[];
  reply: number[];
  taken: number;
  estimate?: number;
}

const residentSchema = z.object({ models: z.tuple([z.object({ size_vram: z.number() })]) });

async function shapeOf({ model, library }: Race): Promise<{ layers: Layers; total: number; words: number }> {
  const file = await readGgufFileInfo(model.path);
  const { totalLayers: total } = await GgufInsights.from(file, await library.handle());
  return { layers: new Layers(file, total), total, words: vocabularyOf(file).tokens - FIRST_WORD };
}

export class Placements {
  readonly #race: Race;
  readonly #card: HeldCard;
  readonly #shape: Awaited<ReturnType<typeof shapeOf>>;

  static async on(card: HeldCard, race: Race): Promise<Placements> {
    return new Placements(card, race, await shapeOf(race));
  }

  private constructor(card: HeldCard, race: Race, shape: Awaited<ReturnType<typeof shapeOf>>) {
    this.#race = race;
    this.#card = card;
    this.#shape = shape;
  }

  /** Gesso's own placement beside each of llama-server's, and beside whole layers. */
  async besidePeer(): Promise<Row[]> {
    const ours = await this.#timeGesso('automatic');
    const others: Timing[] = [];
    for (const batch of BATCHES) others.push(...(await this.#timePeerAt(batch)));
    // These two map their weights, and take ten times as long.
    others.push(await this.#timeGesso('whole layers', '--cpu-experts', '0'), await this.#timePeer([]));
    return this.#rows(ours, others);
  }

  /** For a card on which Gesso chooses to cache experts. */
  async besideNoCache(): Promise<Row[]> {
    const ours = await this.#timeGesso('automatic');
    return this.#rows(ours, [await this.#timeGesso('no expert cache', '--expert-cache-mb', '0')]);
  }

  /** With the fewest layers' experts on the CPU that fit, and at the last batch size with a cache instead. */
  async #timePeerAt(batch: number): Promise<Timing[]> {
    const { layers, total } = this.#shape;
    const flags = ['--fit', 'off', '--gpu-layers', 'all', '--ubatch-size', batch];
    const probe = await this.#startPeer([...flags, '--cpu-moe']);
    const spare = await this.#ask(probe, -1, batch, 2)
      .then(() => this.#card.room - this.#card.taken() - PEER_SPARE)
      .finally(probe.stop);
    const onGpu = (cpuExperts: number): number =>
      layers.expertBytes - layers.movedBytes({ gpuLayers: total, cpuExperts });
    let fewest = layers.mixtures;
    while (fewest > 0 && onGpu(fewest - 1) <= spare) fewest--;

    // llama.cpp itself advises against mapping such a model.
    const pinned = [...flags, '--load-mode', 'none'];
    const timeWith = (count: number): Promise<Timing> => this.#timePeer([...pinned, '--n-cpu-moe', count]);
    // It may yet run out of memory so close to the limit.
    const timings = [await timeWith(fewest).catch(() => timeWith(fewest + 1))];
    if (batch !== BATCHES.at(-1)) return timings;
    return [
      ...timings,
      await this.#timePeer([...pinned, '--cpu-moe', '--moe-cache-mib', Math.floor(spare / MIB)]),
    ];
  }

  #startPeer(flags: (string | number)[]): Promise<Server> {
    const { model, peer, library } = this.#race;
    return startPeer(model, peer, library.folder, flags.map(String));
  }

  async #timePeer(flags: (string | number)[]): Promise<Timing> {
    const server = await this.#startPeer(flags);
    const name = `llama-server ${flags.slice(flags.indexOf('--ubatch-size')).join(' ') || 'with its defaults'}`;
    return await this.#time(name, server).finally(server.stop);
  }

  async #timeGesso(name: string, ...flags: string[]): Promise<Timing> {
    const server = await startGesso(this.#race.model, this.#race.home, flags);
    try {
      const timing = await this.#time(`Gesso, ${name}`, server);
      const resident = residentSchema.parse(await (await fetch(`${server.address}/api/ps`)).json());
      const estimate = resident.models[0].size_vram;
      say(`Its estimate was ${formatBytes(estimate)}`);
      return { ...timing, estimate };
    } finally {
      await server.stop();
    }
  }

  async #time(name: string, server: Server): Promise<Timing> {
    const { promptTokens, replyTokens, rounds } = this.#race;
    const timing: Timing = { name, prompt: [], reply: [], taken: 0 };
    await this.#ask(server, 0, promptTokens / 2, replyTokens / 2);
    for (let round = 1; round <= rounds; round++) {
      const { promptMs, replyMs } = await this.#ask(server, round, promptTokens, replyTokens);
      timing.prompt.push((1000 * promptTokens) / promptMs);
      timing.reply.push((1000 * (replyTokens - 1)) / replyMs);
    }
    timing.taken = this.#card.taken();
    say(
      `${name}: ${spanOf(timing.reply)} in replies, ${spanOf(timing.prompt)} in prompts, ${formatBytes(timing.taken)}`,
    );
    return timing;
  }

  /** With random weights a token's experts follow from its id, so the ids are random, and the reply is sampled. */
  async #ask(
    { address }: Server,
    round: number,
    promptTokens: number,
    replyTokens: number,
  ): Promise<{ promptMs: number; replyMs: number }> {
    const random = seededRandom(round);
    const prompt = Array.from(
      { length: promptTokens },
      () => FIRST_WORD + Math.floor(random() * this.#shape.words),
    );
    const started = performance.now();
    const fields = { prompt, temperature: 1, seed: round + 2 };
    const { firstAt } = await streamReply(`${address}/v1/completions`, fields, replyTokens);
    return { promptMs: firstAt - started, replyMs: performance.now() - firstAt };
  }

  #rows(ours: Timing, others: Timing[]): Row[] {
    const card = `${Math.round(this.#card.room / 2 ** 30)} GB`;
    const speeds = (['reply', 'prompt'] as const).flatMap((work) =>
      others.map((other) => ({
        name: `experts, ${card}, ${work}`,
        unit: 'tok/s',
        ours: median(ours[work]),
        peer: median(other[work]),
        peer_name: other.name,
        speedup: median(ours[work]) / median(other[work]),
        dispatch: 'random weights',
        note: `${spanOf(ours[work])}, beside ${spanOf(other[work])} in ${formatBytes(other.taken)}`,
      })),
    );
    const estimates = [ours, ...others].flatMap(({ name, estimate, taken }) => {
      if (estimate === undefined) return [];
      const row = alone(`experts, ${card}, estimate for ${name}`, 'MB', estimate / 1e6, 'random weights');
      return [{ ...row, peer: taken / 1e6, peer_name: 'nvidia-smi' }];
    });
    return [...speeds, ...estimates];
  }
}

function spanOf(rates: number[]): string {
  return `${Math.min(...rates).toFixed(0)} to ${Math.max(...rates).toFixed(0)} tok/s`;
}
