import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { LoadOptions } from '../../contract/load-options.ts';
import { loadAddon } from '../../main/engine/process/addon/addon.ts';
import type { Conditioning } from '../../main/engine/process/addon/diffusion-gemma.ts';
import { say } from '../../scripts/support/script.ts';
import { BLOCKS, VOCABULARY, writeFullSize } from '../../tests/native/diffusion-gemma/support/full-size.ts';
import { openChat } from '../../tests/native/diffusion-gemma/support/reply.ts';
import { SORTER_MODEL } from '../../tests/support/diffusion-gemma.ts';
import { median } from '../support/statistics.ts';
import { alone, type Row } from '../support/suite.ts';
import type { Profile } from './probes.ts';

/** Steps to time. Random weights give flat rows. Peaked ones come from a lower temperature. */
export interface Case {
  promptTokens: number;
  rows: 'flat' | 'peaked';
}

export interface Job {
  path: string;
  options: LoadOptions & Required<Pick<LoadOptions, 'contextLength' | 'threads'>>;
  /** An earlier Gesso, and the GPU memory that its layers may take. Without one, this Gesso loads the model as it would for a user. */
  peer?: { checkout: string; room: number };
  /** By rising length of prompt. */
  cases: Case[];
  /** The mean entropy of peaked rows, in nats. */
  peakedEntropy: number;
  /** Of each case. A GPU takes a few steps to settle on a graph. */
  steps: { warmUp: number; timed: number };
  /** The release of llama.cpp that this Gesso is built on, if the steps are to be profiled. */
  profiledRelease?: string;
}

/** One case. Times are in milliseconds. */
export interface Timing extends Case {
  steps: number[];
  /** The median of the reduction in those steps, and of the last one repeated. */
  reduction: { inStep: number; alone: number; dispatch: string };
  temperature: number;
  entropy: number;
  /** Of the last step. The release does not say. */
  conditioning?: Conditioning;
  profile?: Profile;
}

export interface Run {
  llamaCpp: string;
  placement: string;
  /** The GPU memory that the model could count on. */
  room: number;
  timings: Timing[];
}

/** Each run has a process of its own, since two builds of llama.cpp cannot share one. */
export async function runSteps(job: Job, env: NodeJS.ProcessEnv = {}): Promise<Run> {
  say(`Denoising with ${job.peer ? basename(job.peer.checkout) : 'this Gesso'}`);
  const child = fork(join(import.meta.dirname, 'steps-main.ts'), [JSON.stringify(job)], {
    env: { ...process.env, ...env },
  });
  let run: Run | undefined;
  child.once('message', (message: Run) => (run = message));
  await once(child, 'close');
  if (!run) throw new Error('The process that was denoising failed.');
  return run;
}

/**
 * The published shape with fewer blocks, and a vocabulary that is smaller in proportion. Widths, experts and types are
 * the published ones, so each part keeps its share of a step.
 */
export async function scaledModel(folder: string, blocks: number): Promise<string> {
  const path = join(folder, `diffusion-gemma-${blocks}.gguf`);
  const vocabulary = 256 * Math.round((VOCABULARY * blocks) / BLOCKS / 256);
  if (!existsSync(path)) await writeFullSize(path, blocks, vocabulary);
  return path;
}

/** The mean entropy of the rows that the trained test model is conditioned on. llama.cpp must be open. */
export function trainedEntropy(): number {
  const options = { contextLength: 128, gpuLayers: 0, batchSize: 64, threads: 1 };
  const model = new (loadAddon().DiffusionGemma)(SORTER_MODEL, options);
  const chat = openChat(SORTER_MODEL);
  const entropies = ['sort 5 3 9 1 7', 'sort 7 1 8 3 9 0 2 6 5', 'roll 3', 'roll 6']
    .flatMap((message) => chat.reply(model, message).canvases)
    .flatMap((steps) => steps.slice(0, -1).map(({ meanEntropy }) => meanEntropy));
  model.close();
  return entropies.reduce((sum, each) => sum + each) / entropies.length;
}

/** A row for each case, with the steps of all runs taken together. Rows for the profile follow it. */
export function stepRows(name: string, ours: Run[], peer: Run[], checkout: string): Row[] {
  const [[first], [peerFirst]] = [ours, peer];
  if (!first || !peerFirst) throw new Error('There are no runs to compare.');
  const peer_name = `${basename(checkout)} on llama.cpp ${peerFirst.llamaCpp}, ${peerFirst.placement}`;
  const beside = (row: Row, theirs: number | undefined): Row =>
    theirs === undefined ? row : { ...row, peer: theirs, peer_name, speedup: theirs / row.ours };

  return first.timings.flatMap(
    ({ promptTokens, rows, temperature, entropy, conditioning, profile }, index) => {
      const typical = (runs: Run[]): number =>
        median(runs.flatMap(({ timings }) => timings[index]?.steps ?? []));
      const title = `${name}, ${rows} rows, after ${promptTokens} tokens`;
      const notes = [
        `random weights; ${entropy.toFixed(2)} nats a row at temperature ${temperature.toPrecision(2)}`,
        conditioning &&
          `${conditioning.flatRows} rows summed the vocabulary, and ${conditioning.peakedRows} summed ${conditioning.tokens} tokens in all`,
        profile && `${Math.round(profile.expertsUsed)} experts in use in a block`,
      ];
      const step = alone(title, 'ms', typical(ours), first.placement, notes.filter(Boolean).join('; '));
      const parts = Object.entries(profile?.parts ?? {}).map(([part, time]) =>
        beside(
          alone(`${title}: ${part}`, 'ms', time, 'in pieces'),
          peerFirst.timings[index]?.profile?.parts[part],
        ),
      );
      return [beside(step, typical(peer)), ...parts];
    },
  );
}
