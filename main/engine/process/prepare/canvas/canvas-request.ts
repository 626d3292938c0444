import type { Segment } from '../../../../../contract/canvas.ts';
import type { GenerationRequest } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import { checkTokens } from '../prompt/request-prompt.ts';

/** A canvas cannot tell how long a middle should be, so it gets this many tokens unless the request says. */
const MIDDLE_TOKENS = 32;

/** Refuses what a diffusion model cannot do, and turns a prompt with a suffix into a gap between two pins. */
export function asCanvasRequest(request: GenerationRequest, vocabulary: Vocabulary): GenerationRequest {
  const { raw, canvas, format, tools = [], toolChoice, replyPrefix, settings } = request;
  if (format || toolChoice === 'required' || typeof toolChoice === 'object') {
    throw new RequestError(
      'invalid',
      `A diffusion model writes many tokens at once, so it cannot be held to ${format ? 'a format' : 'a tool call'}. ` +
        'Ask for it in the prompt, or use an autoregressive model.',
    );
  }
  const extras = tools.length > 0 || replyPrefix !== undefined;
  if (canvas?.segments.length ? extras || raw : raw?.suffix && extras) {
    throw new RequestError(
      'invalid',
      'A text with a gap in it cannot also have tools, a continuation or another prompt.',
    );
  }
  if (!raw?.suffix) return request;

  if (typeof raw.prompt !== 'string') checkTokens(raw.prompt, vocabulary);
  const prefix = typeof raw.prompt === 'string' ? raw.prompt : vocabulary.spell(raw.prompt);
  const { length, ...others } = canvas?.settings ?? {};
  const limit = settings.max_tokens < 0 ? undefined : settings.max_tokens;
  const tokens = Math.min(length ?? MIDDLE_TOKENS, limit ?? Infinity);
  const segments: Segment[] = [
    { type: 'text', text: prefix },
    { type: 'gap', tokens },
    { type: 'text', text: raw.suffix },
  ];
  return {
    messages: [],
    settings: { ...settings, max_tokens: -1 },
    canvas: { settings: others, segments },
    origin: request.origin,
  };
}
