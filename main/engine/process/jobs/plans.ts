// What the text thread asks of a preparing thread, and what that thread answers. All of it is plain data.
import type { Outcome } from '../../../../contract/activity.ts';
import type { CanvasSettings } from '../../../../contract/canvas.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import type { RequestErrorCode } from '../../../inference/request-error.ts';
import type { LoadOptions } from '../../../../contract/load-options.ts';
import type { ReplyStart } from '../formats/reply/reply-text.ts';
import type { CanvasJob } from './canvas-job.ts';
import type { Job } from './reply-job.ts';
import type { Traits } from './setup.ts';
import type { PromptPart } from './spans.ts';

export interface PreparerSetup {
  path: string;
  vocabularyKey: string;
  chatTemplate: string | undefined;
  contextLength: number;
}

/** What stands for a picture in a prompt: its media spans, and the model's own markers around them. */
export type PictureLayout = readonly PromptPart[];

export interface LaidOutRequest extends GenerationRequest {
  /** By the pictures' hashes. */
  layouts?: ReadonlyMap<string, PictureLayout>;
}

export type Order = { request: LaidOutRequest } & (
  | { task: 'reply'; sampler: LoadOptions['sampler'] }
  | { task: 'canvas'; sampler: LoadOptions['sampler']; traits: Traits }
  | { task: 'count' | 'countCanvas' }
);

export interface Products {
  reply: ReplyPlan;
  canvas: CanvasPlan;
  count: number;
  countCanvas: number;
}

export interface Answer {
  product?: unknown;
  failure?: { message: string; code?: RequestErrorCode };
  /** The processor time that the thread has used since it started. */
  processorMs: number;
}

/** What the text thread needs in order to turn a job's tokens into a reply. */
export interface Plan {
  start: ReplyStart;
  outcomes: Outcome[];
  /** Outcomes that the user is shown beside the reply. */
  notices: Outcome[];
}

export interface ReplyPlan extends Plan {
  job: Omit<Job, 'id'>;
  /** What the user is shown if the job goes on with its shorter prompt. */
  shorterNotices: Outcome[];
}

export interface CanvasPlan extends Plan {
  job: Omit<CanvasJob, 'id'>;
  template: Template;
  /** A `template` reply includes its pinned text. A `middle` is only the gap between a raw prompt and its suffix. */
  shape: 'free' | 'template' | 'middle';
  endsPinned: boolean;
  /** Those of the job's settings that the model's family has. */
  settings: CanvasSettings;
  /** Whether it is the context that limits the reply. */
  fillsContext: boolean;
}

/** A request's segments as positions of a canvas. */
export interface Template {
  tokens: Int32Array;
  /** The user's own text at each pinned position, whatever the tokeniser did to its case, accents and spaces. */
  pinnedPieces: Map<number, Uint8Array>;
  /** Texts that the tokeniser made no token of, such as BERT's white space, by the position that follows them. */
  tokenless: Map<number, Uint8Array>;
  /** Whether the tokeniser drops all spacing, as WordPiece does. */
  dropsSpaces: boolean;
  /** The first positions of gaps that need no space before them, as the text there has one or has yet to begin. */
  spaced: Set<number>;
}
