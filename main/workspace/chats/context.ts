import type { ContextUse, Message } from '../../../contract/chats.ts';
import { textOf } from '../../../contract/parts.ts';
import type { PromptMessage } from '../../inference/generation.ts';
import type { Inference } from '../../inference/inference.ts';
import type { Resolution } from '../../settings/presets/resolve.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { replyRequest } from './prompt.ts';

export type Counter = Pick<Inference, 'countTokens' | 'placementOf'>;

/** Twice what a token of English takes. */
const CHARACTERS_PER_TOKEN = 8;

/** Where the last turns begin that hold more than so many characters, or 0. */
function startOfLast(messages: PromptMessage[], characters: number): number {
  let sum = 0;
  const start = messages.findLastIndex(
    ({ role, parts }) => (sum += textOf(parts).length) > characters && role === 'user',
  );
  return Math.max(start, 0);
}

/** Looking at a chat neither loads a model nor sends text to a remote one, so only a loaded model counts afresh. */
export async function contextUse(
  database: Database,
  inference: Counter,
  resolved: Resolution,
  messages: Message[],
  signal?: AbortSignal,
): Promise<ContextUse | null> {
  const { model } = resolved;
  const placement = inference.placementOf(model);
  if (placement) {
    const capacity = placement.contextLength;
    const { notices, ...request } = replyRequest(database, resolved, messages);
    const countFrom = (start: number): Promise<number> =>
      inference.countTokens(model, { ...request, messages: request.messages.slice(start) }, signal);
    // Tokenising all of a very long chat would hold up other replies, and its end shows that it is too long.
    const start = startOfLast(request.messages, capacity * CHARACTERS_PER_TOKEN);
    const ofEnd = await countFrom(start);
    const tokens = start > 0 && ofEnd < capacity ? await countFrom(0) : ofEnd;
    return { tokens: Math.min(tokens, capacity), capacity, counted: true };
  }
  const usage = messages.findLast((message) => message.usage)?.usage;
  if (!usage) return null;
  const tokens = usage.prompt_tokens + usage.completion_tokens;
  return { tokens, capacity: model.kind === 'remote' ? model.remote.contextLength : null, counted: false };
}
