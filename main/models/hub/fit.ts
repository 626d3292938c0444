import { posix } from 'node:path';
import type { LoadPlan } from '../../../contract/engine.ts';
import type { HubFit, Verdict } from '../../../contract/hub.ts';
import { loadValue, type LoadOptions } from '../../../contract/load-options.ts';
import type { Planner } from '../../engine/supervisor/planner.ts';
import { messageOf } from '../../support/errors.ts';
import { COMFORTABLE_SHARE } from '../../support/machine.ts';
import { COMPANIONS } from '../downloaded-companions.ts';
import type { HubClient } from './client.ts';
import { bitsOf } from './quality.ts';
import { readRemoteHeaders } from './remote-header.ts';
import { companionBytes, isUsual, missingParts, modelOf, type Variant } from './variants.ts';

/** Room for a long conversation. It is where the fit is first shown, unless the user prefers another length. */
const USUAL_CONTEXT = 8192;
/** A repository nearly always holds one model. Each further one costs a header of some megabytes. */
const MAX_MODELS = 4;
/** Below this, a quantisation loses more than the GPU's speed is worth. */
const LEAST_GOOD_BITS = 4;

/** The quantisations of one model, and the headers of one of them: they differ only in the size of their weights. */
interface Sample {
  variants: Variant[];
  name: string;
  headers: Uint8Array[];
  trainedContextLength: number | null;
  hasHead: boolean;
}

export interface Samples {
  samples: Sample[];
  caveats: string[];
}

async function readSample(hub: HubClient, variants: Variant[]): Promise<Sample | string> {
  const cost = (variant: Variant): number => variant.files.length + (isUsual(variant) ? 0 : 0.5);
  const cheapest = variants.reduce((one, other) => (cost(other) < cost(one) ? other : one));
  const read = await readRemoteHeaders(hub, cheapest);
  if (typeof read === 'string') return read;
  const { headers, drafting } = read;
  const trained = headers[0]?.metadata.get(`${drafting.architecture}.context_length`);
  return {
    variants,
    name: posix.basename(cheapest.path),
    headers: headers.map(({ prefix }) => prefix),
    trainedContextLength: typeof trained === 'number' && trained > 0 ? trained : null,
    hasHead: drafting.hasHead,
  };
}

export async function readSamples(hub: HubClient, variants: Variant[]): Promise<Samples> {
  const whole = variants.filter((variant) => missingParts(variant).length === 0);
  const models = [...Map.groupBy(whole, modelOf).values()].sort((one, other) => other.length - one.length);
  const read = await Promise.all(models.slice(0, MAX_MODELS).map((group) => readSample(hub, group)));
  const caveats = read.filter((sample) => typeof sample === 'string');
  if (models.length > MAX_MODELS) {
    caveats.push(
      `This repository holds ${models.length} different models, and only ${MAX_MODELS} are estimated.`,
    );
  }
  return { samples: read.filter((sample) => typeof sample !== 'string'), caveats };
}

type Machine = Pick<LoadPlan, 'available' | 'unified'>;

function separateVram({ available, unified }: Machine): number {
  return unified ? 0 : available.vram;
}

export function verdictOf(memoryBytes: number, machine: Machine): Verdict {
  const { ram, vram } = machine.available;
  const inRam = memoryBytes - separateVram(machine);
  if (inRam > ram) return 'too-large';
  if (inRam > ram * COMFORTABLE_SHARE) return 'tight';
  return memoryBytes <= vram ? 'gpu' : 'fits';
}

/** The largest up to Q8_0 that runs wholly on the GPU, or else that leaves room, or else the smallest that runs. */
export function recommend(judged: { variant: Variant; verdict: Verdict }[]): Variant | undefined {
  const running = judged
    .filter(({ verdict }) => verdict !== 'too-large')
    .sort((one, other) => one.variant.bytes - other.variant.bytes);
  const usual = running.filter(({ variant }) => isUsual(variant));
  const best =
    usual.findLast(
      ({ variant, verdict }) => verdict === 'gpu' && (bitsOf(variant.path) ?? 0) >= LEAST_GOOD_BITS,
    ) ?? usual.findLast(({ verdict }) => verdict !== 'tight');
  return (best ?? usual[0] ?? running[0])?.variant;
}

/** Asks the code that loads models what each quantisation would take, under the user's load options. */
export async function estimateFit(
  { samples, caveats: unread }: Samples,
  options: LoadOptions,
  planner: Pick<Planner, 'planHeaders'>,
): Promise<HubFit> {
  const trainedContextLength = samples[0]?.trainedContextLength ?? null;
  const contextLength = options.contextLength ?? Math.min(USUAL_CONTEXT, trainedContextLength ?? Infinity);
  const caveats = [...unread];
  const judged: { variant: Variant; memoryBytes: number; verdict: Verdict }[] = [];
  let availableBytes: number | null = null;
  for (const { variants, name, headers, hasHead } of samples) {
    try {
      const plan = await planner.planHeaders({ name, headers, options: { ...options, contextLength } });
      availableBytes = plan.available.ram + separateVram(plan);
      const isUsed = { projector: loadValue(options, 'vision'), drafter: !hasHead };
      const companions = COMPANIONS.filter((companion) => isUsed[companion]);
      for (const variant of variants) {
        const weights = variant.bytes + companionBytes(variant, companions);
        const memoryBytes = plan.memory.ram + plan.memory.vram - plan.weights + weights;
        judged.push({ variant, memoryBytes, verdict: verdictOf(memoryBytes, plan) });
      }
    } catch (error) {
      caveats.push(messageOf(error));
    }
  }
  const estimates = judged.map(({ variant, ...estimate }) => ({ selector: variant.selector, ...estimate }));
  const recommended = recommend(judged)?.selector ?? null;
  const withHead = samples
    .flatMap(({ variants, hasHead }) => (hasHead ? variants : []))
    .map(({ selector }) => selector);
  return { contextLength, trainedContextLength, availableBytes, estimates, withHead, recommended, caveats };
}
