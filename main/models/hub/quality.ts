import type { Quantization } from '../../../contract/hub.ts';
import { partsOf } from '../../gguf/split.ts';
import { quantizationIn } from '../naming.ts';
import { formatHubReference, type HubReference } from '../reference.ts';
import { fitsOnDisk } from '../room.ts';
import { missingParts, type HubGguf, type Variant } from './variants.ts';

/** From the most bits a weight down. */
const QUALITIES: [leastBits: number, words: string][] = [
  [16, 'The original, uncompressed'],
  [8, 'As good as the original'],
  [6, 'Very close to the original'],
  [5, 'High quality'],
  [4, 'Good, and the usual choice'],
  [3, 'Smaller, with more mistakes'],
  [0, 'Smallest, and clearly worse'],
];

const COMMON = /^(UD-)?(Q[345]_K_M|Q6_K|Q8_0)$/;

/** The first number in a quantisation's name is about how many bits it keeps of a weight. */
export function bitsOf(path: string): number | undefined {
  const digits = /\d+/.exec(quantizationIn(path) ?? '')?.[0];
  return digits === undefined ? undefined : Number(digits);
}

function qualityOf(path: string): string {
  const bits = bitsOf(path) ?? NaN;
  return QUALITIES.find(([leastBits]) => bits >= leastBits)?.[1] ?? 'Quality not stated';
}

export function describeVariant(
  repository: Pick<HubReference, 'repo' | 'revision'>,
  variant: Variant,
  freeDiskBytes: number,
): Quantization {
  const { selector, path, bytes, companions } = variant;
  const bestOf = ([best]: HubGguf[]): Quantization['drafter'] =>
    best ? { path: best.path, bytes: best.bytes } : null;
  return {
    reference: formatHubReference({ ...repository, selector }),
    selector,
    quality: qualityOf(path),
    common: COMMON.test(quantizationIn(path) ?? ''),
    bytes,
    parts: partsOf(path).length,
    projector: bestOf(companions.projector),
    drafter: bestOf(companions.drafter),
    whole: missingParts(variant).length === 0,
    fitsOnDisk: fitsOnDisk(freeDiskBytes, bytes),
  };
}
