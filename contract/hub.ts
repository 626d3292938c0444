import { z } from 'zod';
import { formatBytes } from './format.ts';

export const MAX_QUERY_LENGTH = 200;
export const repoSchema = z.string().regex(/^\w[\w.-]*\/\w[\w.-]*$/, { error: 'must be owner/repo' });

/** Why the hub gave no answer, in enough detail for the page to offer the cure. */
export const hubProblemSchema = z.object({
  kind: z.enum(['offline', 'limited', 'gated', 'missing', 'token', 'other']),
  message: z.string(),
  /** For `limited`: when the hub will answer again, in milliseconds since the epoch. */
  retryAt: z.number().optional(),
});
export type HubProblem = z.infer<typeof hubProblemSchema>;
export type HubAnswer<T> = { value: T } | { problem: HubProblem };

export const hubListingSchema = z.object({
  repo: repoSchema,
  /** In the last 30 days. */
  downloads: z.number(),
  likes: z.number(),
  updatedAt: z.number().nullable(),
  parameters: z.number().nullable(),
  gated: z.boolean(),
  private: z.boolean(),
  /** False for a model that the hub files under images, sound or video. */
  forText: z.boolean(),
  /** Whether the hub files it under models that are asked about images. */
  vision: z.boolean(),
});
export type HubListing = z.infer<typeof hubListingSchema>;

export const hubPageSchema = z.object({
  listings: z.array(hubListingSchema),
  /** Asks for the next page, if there is one. */
  cursor: z.string().nullable(),
});
export type HubPage = z.infer<typeof hubPageSchema>;

const companionSchema = z.object({ path: z.string(), bytes: z.number() }).nullable();

/** One model that a repository offers: a GGUF, or all the parts of a split one. */
export const quantizationSchema = z.object({
  /** What `models.add` and `gesso pull` take. */
  reference: z.string(),
  /** Such as Q4_K_M, or the file's path where that would be ambiguous. */
  selector: z.string(),
  /** How it compares with the original, for someone who does not know the names. */
  quality: z.string(),
  /** One of the few that most people choose between. */
  common: z.boolean(),
  bytes: z.number(),
  parts: z.number(),
  /** The files that would be downloaded with it, to see images and to speed up its replies, going by names. */
  projector: companionSchema,
  drafter: companionSchema,
  /** False if the repository lacks one of its parts. */
  whole: z.boolean(),
  fitsOnDisk: z.boolean(),
});
export type Quantization = z.infer<typeof quantizationSchema>;

export const verdictSchema = z.enum(['gpu', 'fits', 'tight', 'too-large']);
export type Verdict = z.infer<typeof verdictSchema>;

export const VERDICTS: Record<Verdict, string> = {
  gpu: 'Fits on the GPU',
  fits: 'Fits',
  tight: 'A tight fit',
  'too-large': 'Too large',
};

/** How a repository's quantisations would fit this machine at one context length. */
export const hubFitSchema = z.object({
  contextLength: z.number(),
  trainedContextLength: z.number().nullable(),
  /** Main memory, and that of a separate graphics card. Null if nothing could be estimated. */
  availableBytes: z.number().nullable(),
  estimates: z.array(z.object({ selector: z.string(), memoryBytes: z.number(), verdict: verdictSchema })),
  /** The selectors of those whose own file holds an MTP head. */
  withHead: z.array(z.string()),
  /** A selector; null if none fits. */
  recommended: z.string().nullable(),
  /** Why some have no estimate. */
  caveats: z.array(z.string()),
});
export type HubFit = z.infer<typeof hubFitSchema>;

/** The drafter that a quantisation comes with, in a few words. Its own head is known only once `fit` is. */
export function drafterWords({ selector, drafter }: Quantization, fit: HubFit | null): string | null {
  if (fit?.withHead.includes(selector)) return 'with its own drafter (an MTP head)';
  return drafter && `with the drafter ${drafter.path.replace(/^.*\//, '')} (${formatBytes(drafter.bytes)})`;
}

/** Likewise its projector. */
export function projectorWords({ projector }: Quantization): string | null {
  return projector && `sees images, with a projector of ${formatBytes(projector.bytes)}`;
}

export const hubAccessSchema = z.object({
  endpoint: z.string(),
  /** Where the token comes from. The token itself never reaches the page. */
  token: z.enum(['none', 'saved', 'environment']),
});
export type HubAccess = z.infer<typeof hubAccessSchema>;

/**
 * The words that find a model on the hub, from its name in the library: `gemma3:4b-it-qat` gives `gemma 3 4b`. The
 * version stands apart, since repositories write both `gemma-3` and `Qwen3.5`.
 */
export function searchWordsFor(name: string): string {
  const [model = '', tag = ''] = name.replace(/^.*\//, '').split(':');
  const size = /^e?[\d.]+[bm]\b/.exec(tag)?.[0] ?? '';
  const words = `${model.replace(/(?<=[a-z]{3})(?=\d)/g, ' ')} ${size}`.match(/[\p{L}\p{N}.]+/gu) ?? [];
  return words.join(' ').slice(0, MAX_QUERY_LENGTH);
}
