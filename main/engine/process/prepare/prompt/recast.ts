// Ways to change a conversation that a template will not take as it is. None loses a message's text.
import { createHash } from 'node:crypto';
import type { Outcome } from '../../../../../contract/activity.ts';
import type { FlatMessage, ToolCall } from '../../../../inference/generation.ts';
import { info } from '../../../../support/outcomes.ts';
import { asText, genericHistory, hasObjectArguments, joinWhere } from './tool-history.ts';

export interface Recasting {
  outcome: Outcome;
  apply: (messages: FlatMessage[]) => FlatMessage[];
}

function recasting(kind: string, reason: string, apply: Recasting['apply']): Recasting {
  return { outcome: info(`prompt.${kind}`, `The model's template ${reason}`), apply };
}

/** In the order in which they are applied, which puts first those that are best done without. */
export const RECASTINGS: readonly Recasting[] = [
  recasting(
    'calls-as-text',
    'cannot show these tool calls, so they and their results are given as text',
    (all) => genericHistory(all, []),
  ),
  recasting(
    'system-folded',
    'would refuse or drop the system prompt, so it opens the first message',
    foldSystemPrompt,
  ),
  recasting(
    'unpaired-as-text',
    "takes no tool's result without its call, or call without its result, so that is given as text",
    unpairedAsText,
  ),
  recasting(
    'system-recast',
    "takes no system message after the first turn, so it is given as the user's",
    (messages) => {
      const start = systemPromptLength(messages);
      return messages.map((each, at) =>
        at > start && each.role === 'system' ? { ...each, role: 'user' } : each,
      );
    },
  ),
  recasting('empty-skipped', 'takes no empty message, so that is skipped', (messages) =>
    messages.filter(
      ({ role, content, toolCalls = [] }) =>
        role === 'user' || role === 'tool' || content.trim() !== '' || toolCalls.length > 0,
    ),
  ),
  recasting(
    'user-recast',
    "takes no message of the user's after a tool's result, so it is added to that result",
    (messages) => joinWhere(messages, (first, second) => first.role === 'tool' && second.role === 'user'),
  ),
  recasting(
    'user-first',
    "wants the user to speak first, so an empty message of the user's is put in",
    (all) => {
      const start = systemPromptLength(all);
      return all[start]?.role === 'user' ? all : all.toSpliced(start, 0, { role: 'user', content: '' });
    },
  ),
  recasting('turns-joined', 'takes no two messages of one role in a row, so they are joined', (messages) =>
    joinWhere(messages, (first, second) => first.role === second.role && first.role !== 'tool'),
  ),
  recasting('calls-parted', 'takes one tool call in a turn, so each call is given its own', oneCallEach),
  recasting(
    'arguments-wrapped',
    "takes only an object as a call's arguments, so other arguments are given as a text inside one",
    (messages) =>
      mapCalls(messages, (call) =>
        hasObjectArguments(call)
          ? call
          : { ...call, arguments: JSON.stringify({ arguments: call.arguments }) },
      ),
  ),
  recasting(
    'ids-shortened',
    'takes only ids of nine letters and digits, so the calls are given those',
    (all) =>
      mapCalls(all, (call) => ({ ...call, id: shortId(call.id) })).map((message) =>
        message.role === 'tool' ? { ...message, toolCallId: shortId(message.toolCallId ?? '') } : message,
      ),
  ),
  recasting('reasoning-empty', 'takes no reply without reasoning, so an empty one is put in', (messages) =>
    messages.map((each) => (each.role === 'assistant' ? { ...each, reasoning: each.reasoning ?? '' } : each)),
  ),
];

/** How many system messages open the conversation. */
function systemPromptLength(messages: FlatMessage[]): number {
  const length = messages.findIndex(({ role }) => role !== 'system');
  return length < 0 ? messages.length : length;
}

function foldSystemPrompt(messages: FlatMessage[]): FlatMessage[] {
  const length = systemPromptLength(messages);
  const end = messages[length]?.role === 'user' ? length + 1 : length;
  const opening = messages.slice(0, end).map((message): FlatMessage => ({ ...message, role: 'user' }));
  return [...joinWhere(opening, () => true), ...messages.slice(end)];
}

/** Each message that is not a tool's result, with the results that follow it. */
function withResults(messages: FlatMessage[]): { message?: FlatMessage; results: FlatMessage[] }[] {
  const groups: ReturnType<typeof withResults> = [{ results: [] }];
  for (const message of messages) {
    if (message.role === 'tool') groups.at(-1)?.results.push(message);
    else groups.push({ message, results: [] });
  }
  return groups;
}

function unpairedAsText(messages: FlatMessage[]): FlatMessage[] {
  return withResults(messages).flatMap(({ message, results }) => {
    const ids = new Set(message?.toolCalls?.map(({ id }) => id));
    const { paired = [], unpaired = [] } = Object.groupBy(results, ({ toolCallId = '' }) =>
      ids.has(toolCallId) ? 'paired' : 'unpaired',
    );
    const first = message ? [paired.length > 0 ? message : asText(message)] : [];
    return [...first, ...paired, ...unpaired.map(asText)];
  });
}

/** Several calls in one message become a message for each, followed by its result. */
function oneCallEach(messages: FlatMessage[]): FlatMessage[] {
  return withResults(messages).flatMap(({ message, results }) => {
    const calls = message?.toolCalls ?? [];
    if (!message || calls.length < 2) return message ? [message, ...results] : results;
    const waiting = Map.groupBy(results, ({ toolCallId }) => toolCallId);
    const turns = calls.flatMap((call, index): FlatMessage[] => [
      { ...(index === 0 ? message : { role: 'assistant', content: '' }), toolCalls: [call] },
      ...(waiting.get(call.id)?.splice(0, 1) ?? []),
    ]);
    return [...turns, ...[...waiting.values()].flat()];
  });
}

function mapCalls(messages: FlatMessage[], change: (call: ToolCall) => ToolCall): FlatMessage[] {
  return messages.map((message) =>
    message.toolCalls ? { ...message, toolCalls: message.toolCalls.map(change) } : message,
  );
}

function shortId(id: string): string {
  return /^[a-z\d]{9}$/i.test(id) ? id : createHash('sha256').update(id).digest('hex').slice(0, 9);
}
