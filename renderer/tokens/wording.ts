import type { Fate, Verdict } from '../../contract/traces.ts';
import { STAGE_NAMES } from '../settings/stage-names.ts';

const REMOVERS: Record<Exclude<Fate, 'kept'>, string> = {
  logit_bias: 'Token bias',
  ...STAGE_NAMES,
  temperature: 'Temperature 0',
  mirostat_1: 'Mirostat',
  mirostat_2: 'Mirostat',
  adaptive_p: 'Adaptive-p',
  grammar: 'the format',
  phrase: 'a banned phrase or the loop guard',
  unknown: 'a filter',
};

/** What removed a token. Undefined if nothing is known to have. */
export function removerOf({ fate, chance }: Verdict): string | undefined {
  return fate === 'kept' || chance === null ? undefined : REMOVERS[fate];
}

/** Never rounds to 0% or 100% what is not. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.0001) return '<0.01%';
  if (share < 1 && share > 0.999) return '>99.9%';
  const digits = share === 0 || share === 1 ? 0 : share < 0.01 ? 2 : 1;
  return `${(100 * share).toFixed(digits)}%`;
}

export function describeVerdict(verdict: Verdict): string {
  if (verdict.chance === null) return 'chance unknown';
  const remover = removerOf(verdict);
  return remover ? `removed by ${remover}` : `${formatShare(verdict.chance)} after sampling`;
}

/** Makes white space and control characters visible. */
export function visible(text: string): string {
  return text
    .replaceAll(' ', '·')
    .replaceAll('\n', '↵')
    .replaceAll('\t', '→')
    .replaceAll(/[\p{Cc}\p{Cf}\p{Z}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16) ?? ''}}`);
}
