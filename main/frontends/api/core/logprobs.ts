import { integer, type SettingsPatch } from '../../../../contract/settings.ts';
import type { SpeltLogprobs, TokenText } from '../../../inference/generation.ts';
import { deferred } from '../http/pace.ts';

export const rivalCount = integer(0, 100);

/** How many rivals of each token are wanted; undefined for no log-probabilities at all. */
export function rivalsWanted(fields: { logprobs?: boolean; top_logprobs?: number }): number | undefined {
  const { logprobs, top_logprobs: rivals = 0 } = fields;
  return logprobs === true || rivals > 0 ? rivals : undefined;
}

/** The sampler reports a token's own probability only along with at least one rival. */
export function logprobSettings(rivals: number | undefined): SettingsPatch {
  return { top_logprobs: rivals === undefined ? 0 : Math.max(rivals, 1) };
}

/** OpenAI's figure for a token that has no chance, since JSON has no infinity. */
export function finite(logprob: number): number {
  return Math.max(logprob, -9999);
}

export function tokenLogprobs(tokens: SpeltLogprobs[], rivals: number): object[] {
  const spell = ({ text, logprob, bytes }: TokenText): object => ({
    token: text,
    logprob: finite(logprob),
    bytes,
  });
  return tokens.map((token) =>
    deferred(() => ({ ...spell(token), top_logprobs: token.top.slice(0, rivals).map(spell) })),
  );
}
