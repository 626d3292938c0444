import { SAMPLINGS } from '../serve/clients.ts';
import type { Server } from '../serve/servers.ts';
import { freshTokens } from '../serve/texts.ts';

/** A step costs the same whatever is accepted, so one acceptance serves to time it. */
const TRIAL_ACCEPTANCE = 0.7;

const SAMPLING_ON_GPU = ['--backend-sampling'];
/** Otherwise the model's idle threads spin on the cores that the head needs. */
const NO_SPINNING = ['--poll', '0'];

interface Trials {
  depths: number[];
  trialTokens: number;
  onGpu: boolean;
}

interface Configuration {
  depth: number;
  extras: string[];
}

const chances = (depth: number, acceptance: number): number[] =>
  Array.from({ length: depth }, (_, index) => acceptance ** (index + 1));

function flagsOf({ depth, extras }: Configuration, acceptance: number): string[] {
  const drafts = ['--spec-type', 'draft-mtp', '--spec-draft-n-max', String(depth), '--spec-draft-p-min', '0'];
  const synthetic = ['--spec-synth-rates', chances(depth, acceptance).join(',')];
  return [...(depth > 0 ? [...drafts, ...synthetic] : []), ...extras];
}

const titleOf = ({ depth, extras }: Configuration): string =>
  (depth > 0 ? `drafts of ${depth}` : 'no drafts') + (extras.length > 0 ? `, ${extras.join(' ')}` : '');

async function stepMs({ address }: Server, tokens: number): Promise<number> {
  const body = JSON.stringify({
    prompt: freshTokens(8),
    n_predict: tokens,
    ignore_eos: true,
    ...SAMPLINGS.default,
  });
  const response = await fetch(`${address}/completion`, { method: 'POST', body });
  const { timings } = (await response.json()) as {
    timings: { predicted_ms: number; predicted_n: number; draft_n_accepted?: number };
  };
  return timings.predicted_ms / (timings.predicted_n - 1 - (timings.draft_n_accepted ?? 0));
}

/** Times a step of each of llama-server's configurations. Returns what gives the fastest one for an acceptance. */
export async function bestPeer(
  start: (flags: string[]) => Promise<Server>,
  { depths, trialTokens, onGpu }: Trials,
): Promise<(acceptance: number) => { title: string; flags: string[]; note: string }> {
  const timed: (Configuration & { ms: number })[] = [];
  for (const extras of [[], onGpu ? SAMPLING_ON_GPU : NO_SPINNING]) {
    for (const depth of [0, ...depths]) {
      const server = await start(flagsOf({ depth, extras }, TRIAL_ACCEPTANCE));
      try {
        await stepMs(server, trialTokens / 4);
        timed.push({ depth, extras, ms: await stepMs(server, trialTokens) });
      } finally {
        await server.stop();
      }
    }
  }
  const note = `its steps in ms: ${timed.map((one) => `${titleOf(one)} ${one.ms.toPrecision(3)}`).join('; ')}`;
  return (acceptance) => {
    const speed = ({ depth, ms }: (typeof timed)[number]): number =>
      chances(depth, acceptance).reduce((sum, chance) => sum + chance, 1) / ms;
    const best = timed.reduce((first, second) => (speed(second) > speed(first) ? second : first));
    return { title: titleOf(best), flags: flagsOf(best, acceptance), note };
  };
}
