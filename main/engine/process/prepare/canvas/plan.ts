import type { Outcome } from '../../../../../contract/activity.ts';
import {
  canvasObstacle,
  templateExcess,
  type CanvasSettings,
  type Segment,
} from '../../../../../contract/canvas.ts';
import { formatCount } from '../../../../../contract/format.ts';
import type { LoadOptions } from '../../../../../contract/load-options.ts';
import { textMessage, type GenerationRequest } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { samplerEnvironment } from '../../../../sampler/environment.ts';
import { info, warning } from '../../../../support/outcomes.ts';
import { checkStops } from '../../formats/held-text.ts';
import { PLAIN_START, type ReplyStart } from '../../formats/reply/reply-text.ts';
import { fewestSteps, GAP, type Block } from '../../jobs/canvas-job.ts';
import type { CanvasPlan } from '../../jobs/plans.ts';
import type { Traits } from '../../jobs/setup.ts';
import type { Prompt, PromptBuilder } from '../prompt/prompt-builder.ts';
import { fittingPrompt, wholePrompt } from '../prompt/request-prompt.ts';
import { evenBlocks, hidesLaterText, wholeCanvases } from './blocks.ts';
import { asCanvasRequest } from './canvas-request.ts';
import { bannedTokens, mergeSettings, settingsOf } from './settings.ts';
import { freeTemplate, templateOf } from './template.ts';

type Resolved = Required<CanvasSettings>;

const DEFAULT_INSTRUCTION = textMessage('user', 'Write a short text.');

/** No text averages more, so a template that is longer than this for each token of the context is not tokenised. */
const MOST_CHARACTERS_A_TOKEN = 64;

const UNCHECKED_CALLS = warning(
  'tools.unenforced',
  'A diffusion model cannot be held to the schemas of its tools, or to one call, so check each call yourself.',
);

/** Turns a request into a job, or throws, with the numbers, where llama.cpp would abort or memory run out. */
export function planCanvas(
  prompts: PromptBuilder,
  traits: Traits,
  asked: GenerationRequest,
  backend: LoadOptions['sampler'],
): CanvasPlan {
  const { vocabulary, contextLength } = prompts;
  const request = asCanvasRequest(asked, vocabulary);
  const { settings: given, segments } = request.canvas ?? { settings: {}, segments: [] };
  const obstacle = canvasObstacle(traits.family, segments);
  if (obstacle) throw new RequestError('invalid', `This model cannot do that. ${obstacle}`);
  checkStops(request.settings.stop);
  checkSize(segments, contextLength);

  const { settings, outcomes } = mergeSettings(traits, given, request.settings);
  const limit = request.settings.max_tokens < 0 ? undefined : request.settings.max_tokens;
  const fixed = segments.length > 0 ? templateOf(segments, vocabulary) : null;
  const required = fixed?.tokens.length ?? (given.length && Math.min(given.length, limit ?? Infinity));
  const wanted = required ?? limit ?? settings.length;
  const capacity = contextLength - traits.closing.length;
  const prompt = promptFor(prompts, traits, request, capacity - (required ?? 0), outcomes);
  const room = capacity - prompt.tokens.length;
  if ((required ?? 1) > room) throw tooLong(traits, contextLength, prompt.tokens.length, required ?? 1);

  const template = fixed ?? freeTemplate(Math.min(wanted, room));
  if (fixed && (given.length !== undefined || limit !== undefined)) {
    const message = 'length and max_tokens are left unused: the gaps say how much to write.';
    outcomes.push(warning('canvas.settings.length', message));
  }
  settings.length = Math.max(1, template.tokens.length);
  const blocks = blocksFor(traits, template.tokens, settings, { prompt: prompt.tokens.length, room });
  outcomes.push(...fitSteps(traits, settings, given, template.tokens, blocks));
  outcomes.push(...chooseRoute(traits, settings, request.messages.length > 0 || request.raw !== undefined));
  if (traits.family === 'uniform' && blocks.some((block) => hidesLaterText(template.tokens, block))) {
    const message = `A gap runs past the ${formatCount(traits.rows, 'token')} that the model sees at once, so its start was written without the text after it. A shorter gap would join up better.`;
    outcomes.push(warning('canvas.gap.too-long', message));
  }

  const job = {
    prompt: { tokens: prompt.tokens, media: prompt.media },
    template: template.tokens,
    blocks,
    settings,
    reproducible: request.settings.reproducible || (given.seed ?? -1) >= 0,
    backend: samplerEnvironment().backend ?? backend ?? 'auto',
    check: samplerEnvironment().check,
    endTokens: vocabulary.endTokens,
    banned: bannedTokens(vocabulary, request.settings),
    origin: request.origin ?? 'app',
  };
  const applied = settingsOf(traits.family, { ...settings, length: fixed ? undefined : settings.length });
  const gaps = asked.raw?.suffix ? 'middle' : 'template';
  return {
    job,
    template,
    shape: fixed ? gaps : 'free',
    endsPinned: segments.at(-1)?.type === 'text',
    start: prompt.start,
    settings: applied,
    fillsContext: wanted > room,
    outcomes,
    notices: prompts.trimNotices(prompt),
  };
}

/** A diffusion model reads a suffix where it stands, with no token to mark it. */
export function countCanvasPrompt(prompts: PromptBuilder, request: GenerationRequest): number {
  const { raw } = request;
  const pinned = raw?.suffix ? prompts.vocabulary.tokenize(raw.suffix).length : 0;
  const rest = raw && pinned > 0 ? { ...request, raw: { prompt: raw.prompt } } : request;
  return wholePrompt(prompts, rest).prompt.tokens.length + pinned;
}

function checkSize(segments: readonly Segment[], contextLength: number): void {
  const excess = templateExcess(segments);
  if (excess !== null) throw new RequestError('invalid', excess);
  const characters = segments.reduce(
    (sum, segment) => sum + (segment.type === 'text' ? segment.text.length : 0),
    0,
  );
  if (characters <= contextLength * MOST_CHARACTERS_A_TOKEN) return;
  throw new RequestError(
    'context-overflow',
    `A template of ${formatCount(characters, 'character')} does not fit the model's context of ${formatCount(contextLength, 'token')}. Shorten it.`,
  );
}

function promptFor(
  prompts: PromptBuilder,
  traits: Traits,
  request: GenerationRequest,
  longest: number,
  outcomes: Outcome[],
): Pick<Prompt, 'tokens' | 'media' | 'droppedMessages'> & { start: ReplyStart } {
  const { vocabulary, reasoningMarkers } = prompts;
  const { messages, canvas } = request;
  if (traits.family === 'masked-lm' && messages.length > 0) {
    const message =
      'The instruction is left out: a masked language model reads only the text around its gaps.';
    outcomes.push(warning('canvas.instruction.unused', message));
  }
  const fillsGaps = Boolean(canvas?.segments.length);
  if (fillsGaps && request.settings.thinking === true) {
    const message = 'thinking is left unused: a template is the whole reply, and has no room for reasoning.';
    outcomes.push(warning('canvas.thinking.unused', message));
  }
  // Outside its chat template, DiffusionGemma writes nothing but end tokens.
  const goesWithout = fillsGaps && messages.length === 0 && traits.family !== 'uniform';
  if (traits.family === 'masked-lm' || goesWithout) {
    // With a shift, the first position is predicted from the token before it, so there has to be one.
    const needsOpening = traits.shift || traits.family === 'masked-lm';
    const opening = vocabulary.requiredBos ?? (needsOpening ? vocabulary.opening : null);
    return {
      tokens: Int32Array.from(opening === null ? [] : [opening]),
      media: [],
      droppedMessages: 0,
      start: PLAIN_START,
    };
  }
  const asks = !fillsGaps || messages.some(({ role }) => role === 'user');
  // Pinned text starts where the model would otherwise open its reasoning.
  const opening = fillsGaps ? reasoningMarkers.empty : undefined;
  const plan = fittingPrompt(
    prompts,
    asks ? request : { ...request, messages: [...messages, DEFAULT_INSTRUCTION] },
    opening,
  );
  outcomes.push(...plan.outcomes, ...(plan.start.calls ? [UNCHECKED_CALLS] : []));
  const prompt = plan.prompt.tokens.length > longest ? (plan.shorterPrompt ?? plan.prompt) : plan.prompt;
  // Pinned text is the reply itself, whatever it says and whatever the chat template has opened.
  return { ...prompt, start: fillsGaps ? PLAIN_START : plan.start };
}

function tooLong(traits: Traits, contextLength: number, promptLength: number, length: number): Error {
  const total = promptLength + length + traits.closing.length;
  const cure =
    traits.family === 'masked-lm'
      ? 'Shorten the text or its gaps.'
      : `Shorten either, or raise the context length to ${total.toLocaleString('en-US')}.`;
  return new RequestError(
    'context-overflow',
    `A canvas of ${formatCount(length, 'token')} and a prompt of ${formatCount(total - length, 'token')} do not ` +
      `fit the model's context of ${formatCount(contextLength, 'token')}. ${cure}`,
  );
}

function blocksFor(
  traits: Traits,
  template: Int32Array,
  settings: Resolved,
  sizes: { prompt: number; room: number },
): Block[] {
  if (traits.family === 'uniform') return wholeCanvases(template, traits.rows, sizes.room);
  const { block_length: length } = settings;
  const needed = traits.family === 'block' ? length : Math.min(length, template.length);
  if (needed > traits.rows) {
    throw new RequestError(
      'invalid',
      `A block of ${formatCount(needed, 'token')} is more than the ${formatCount(traits.rows, 'token')} that ` +
        `one step can predict. Lower block_length.`,
    );
  }
  // A block model was trained on blocks counted from the start of the prompt.
  const origin = traits.family === 'block' ? 0 - (sizes.prompt % length) : 0;
  return evenBlocks(template, length, origin);
}

function fitSteps(
  traits: Traits,
  settings: Resolved,
  given: CanvasSettings,
  template: Int32Array,
  blocks: Block[],
): Outcome[] {
  if (traits.family === 'uniform') return [];
  const fewest = Math.max(1, blocks.length * fewestSteps(traits));
  settings.steps = Math.max(fewest, given.steps ?? template.filter((token) => token === GAP).length);
  if (given.steps === undefined || given.steps >= fewest) return [];
  const message = `${formatCount(blocks.length, 'block')} cannot be revealed in ${formatCount(given.steps, 'step')}, so the cap is raised to ${fewest}. A greater block_length needs fewer.`;
  return [warning('canvas.steps.raised', message)];
}

/** Turns off what cannot be had, and says how the canvas will be computed. */
function chooseRoute(traits: Traits, settings: Resolved, hasInstruction: boolean): Outcome[] {
  if (traits.family !== 'masked') return [ROUTES[traits.family]];
  const outcomes: Outcome[] = [];
  if (settings.guidance > 0 && !hasInstruction) {
    settings.guidance = 0;
    outcomes.push(
      warning('canvas.guidance.unused', 'Guidance is off: there is no instruction to guide towards.'),
    );
  }
  if (settings.prefix_cache && (!traits.hasCache || settings.guidance > 0)) {
    settings.prefix_cache = false;
    const cause = traits.hasCache
      ? 'guidance runs two texts through the one cache. Set guidance to 0 to have it'
      : 'llama.cpp keeps no cache for this architecture';
    outcomes.push(warning('canvas.prefix-cache.unavailable', `The prefix cache is off, because ${cause}.`));
  }
  const route = settings.guidance > 0 ? 'guided' : settings.prefix_cache ? 'approximate' : 'masked';
  return [...outcomes, ROUTES[route]];
}

const ROUTES = {
  uniform: info('canvas.uniform', 'Refining each canvas from random tokens, with an exact prefix cache'),
  masked: info('canvas.masked.exact', 'Revealing masks, with an exact pass over all the text at each step'),
  guided: info('canvas.masked.guided', 'Revealing masks with guidance, which takes two passes a step'),
  approximate: info(
    'canvas.masked.approximate',
    'Revealing masks with the prefix cache, which is approximate: some tokens may differ from an exact run',
  ),
  block: info('canvas.block', 'Revealing masks block by block, with an exact prefix cache'),
  'masked-lm': info('canvas.masked-lm', 'Filling gaps with a masked language model, which is not diffusion'),
};
