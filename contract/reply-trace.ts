import { z } from 'zod';

/** Later tokens of a reply are listed, and have no record. */
export const MOST_RECORDS = 16_384;

const tokens = z.array(z.number());

/** Enough of the model's vocabulary that a trace can be read, and its steps replayed, without the model. */
export const glossarySchema = z.object({
  size: z.number(),
  endTokens: tokens,
  suppressedTokens: tokens,
  controlTokens: tokens,
  /** The bytes of each token that the trace names, one character for each. */
  pieces: z.array(z.tuple([z.number(), z.string()])),
  /** Those of DRY's that the reply could have met, if DRY was on. */
  breakers: z.array(tokens).nullable(),
});
export type Glossary = z.infer<typeof glossarySchema>;

/** How one reply was sampled, as the engine reports it. */
export interface ReplyTrace {
  /** The history that the penalties saw, up to `tokens`. */
  prompt: Int32Array;
  /** The request's `inheritedTokens`, then what was written, with the end token. */
  tokens: Int32Array;
  /** How much text, reasoning and content together, had come of the tokens up to each. */
  ends: Int32Array;
  /** One for each token after the inherited ones. */
  records: Uint32Array;
  /** How many tokens the reply inherited from another. Stored traces have it under this name. */
  replayed: number;
  reasoningTokens: number;
  glossary: Glossary;
}
