import { z } from 'zod';
import { FILES, readJson, validate } from '../formats/files.ts';

const id = z.int().nonnegative();

/** The fields that matter here of a normaliser, a pre-tokenizer or a post-processor. */
const step = z.object({
  type: z.string(),
  pattern: z.object({ Regex: z.string().optional(), String: z.string().optional() }).optional(),
  behavior: z.string().optional(),
  invert: z.boolean().optional(),
  individual_digits: z.boolean().optional(),
  use_regex: z.boolean().optional(),
  add_prefix_space: z.boolean().optional(),
  prepend_scheme: z.string().optional(),
  single: z.array(z.object({ SpecialToken: z.object({ id: z.string() }).optional() })).optional(),
});

export type Step = z.output<typeof step>;

/** No step, one step or a "Sequence" of them, as a list. */
const steps = step
  .extend({
    normalizers: z.array(step).optional(),
    pretokenizers: z.array(step).optional(),
    processors: z.array(step).optional(),
  })
  .nullish()
  .transform((stage): Step[] =>
    stage ? (stage.normalizers ?? stage.pretokenizers ?? stage.processors ?? [stage]) : [],
  );

const addedToken = z.object({ content: z.string(), special: z.boolean().default(false) });

export const addedTokens = z.array(addedToken.extend({ id })).default([]);

/** A Map, because a token may be spelled "__proto__". */
export const vocab = z.preprocess(
  (ids) => (ids instanceof Object ? new Map(Object.entries(ids)) : ids),
  z.map(z.string(), id),
);

const tokenizer = z.object({
  added_tokens: addedTokens,
  normalizer: steps,
  pre_tokenizer: steps,
  post_processor: steps,
  model: z.object({
    type: z.literal('BPE').optional(),
    vocab,
    merges: z.array(
      z.union([z.string(), z.tuple([z.string(), z.string()]).transform((pair) => pair.join(' '))]),
    ),
    byte_fallback: z.boolean().default(false),
    ignore_merges: z.boolean().default(false),
  }),
});

const tokenText = z.union([z.string(), addedToken.transform(({ content }) => content)]).nullish();

const specialTokens = z.object({
  bos_token: tokenText,
  eos_token: tokenText,
  unk_token: tokenText,
  pad_token: tokenText,
  mask_token: tokenText,
});

const settings = specialTokens.extend({
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), addedToken).default({}),
  tokenizer_class: z.string().nullish(),
  add_bos_token: z.boolean().nullish(),
  add_eos_token: z.boolean().nullish(),
  add_prefix_space: z.boolean().nullish(),
  chat_template: z
    .union([z.string(), z.array(z.object({ name: z.string(), template: z.string() }))])
    .nullish(),
});

export type Tokenizer = z.output<typeof tokenizer>;
export type TokenizerSettings = z.output<typeof settings>;

export function readTokenizer(folder: string): Tokenizer {
  return validate(FILES.tokenizer, tokenizer, readJson(folder, FILES.tokenizer));
}

/** tokenizer_config.json, over the special tokens that older models keep in a file of their own. */
export function readTokenizerSettings(folder: string): TokenizerSettings {
  return {
    ...validate(FILES.specialTokens, specialTokens, readJson(folder, FILES.specialTokens) ?? {}),
    ...validate(FILES.tokenizerConfig, settings, readJson(folder, FILES.tokenizerConfig) ?? {}),
  };
}
