import type { TokenLogprob, TokenLogprobs } from '../../../../sampler/types.ts';
import type { SpeltLogprobs, TokenText } from '../../../../inference/generation.ts';
import type { Pieces } from '../../formats/reply/reply-text.ts';

/** Part of a character shows as U+FFFD in `text`, and whole in `bytes`. */
export function spellLogprobs({ token, model }: TokenLogprobs, pieces: Pieces): SpeltLogprobs {
  const spell = (entry: TokenLogprob): TokenText => {
    const bytes = Buffer.from(pieces.piece(entry.token));
    return { ...entry, text: bytes.toString(), bytes: [...bytes] };
  };
  return { ...spell({ token, logprob: model.logprob }), top: model.top.map(spell) };
}
