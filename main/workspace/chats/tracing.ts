// A turn's side of traces: keeping one as a reply ends, and beginning another reply from one.
import type { Message } from '../../../contract/chats.ts';
import { isProse, textOf, textParts, type Part } from '../../../contract/parts.ts';
import type { Log } from '../../activity/log.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readPreferences } from '../../store/tables/preferences.ts';
import { insertLoss, insertTrace, readTrace, type StoredTrace } from '../../store/tables/traces.ts';
import { messageOf } from '../../support/errors.ts';
import type { Beginning } from './prompt.ts';
import type { Turn } from './turn.ts';

/** For all traces together, in bytes. Past it the oldest go. */
export const TRACE_BUDGET = 250_000_000;

export function isTracing(database: Database): boolean {
  return readPreferences(database).traces ?? true;
}

/** Stores a finished turn's trace, or why it has none. A reply is worth more than its trace, so this never throws. */
export function keepTrace(
  { database, log }: { database: Database; log: Log },
  messageId: string,
  turn: Turn,
): void {
  if (!turn.result) return;
  const { trace, stopString, canvas, finishReason } = turn.result;
  const { model, settings } = turn.resolved;
  const { parts = [], lineage } = turn.options.beginning ?? {};
  const { lead, baseId } = lineage ?? { lead: tracedText(parts), baseId: null };
  try {
    if (trace) {
      const cut = stopString !== undefined;
      insertTrace(database, messageId, { ...trace, settings, lead, baseId, cut }, TRACE_BUDGET);
    } else if (model.kind === 'remote') {
      insertLoss(database, messageId, 'remote');
    } else if (!canvas && (finishReason !== 'cancelled' || !isTracing(database))) {
      insertLoss(database, messageId, 'off');
    }
  } catch (error) {
    log.warn(`A reply's trace was not saved: ${messageOf(error)}`);
  }
}

/** A reply's first `count` tokens, and `then` more. The engine spells whatever of them had yet to come to text. */
export function beginningAt(
  message: Message,
  trace: StoredTrace,
  count: number,
  ...then: number[]
): Beginning {
  const { lead, tokens, ends, glossary } = trace;
  const whole = tracedText(message.parts);
  const length = lengthOf(lead) + (ends[count - 1] ?? 0);
  const reasoning = whole.reasoning.slice(0, length);
  const content = whole.content.slice(0, length - reasoning.length);
  const inheritedTokens = {
    tokens: [...tokens.subarray(0, count), ...then],
    known: lengthOf({ content, reasoning }) - lengthOf(lead),
    vocabularySize: glossary.size,
  };
  return { parts: textParts(content, reasoning), lineage: { lead, baseId: message.id, inheritedTokens } };
}

/** The whole of a reply: its very tokens if `model` wrote them and they are known, or else its text. */
export function wholeBeginning(database: Database, message: Message, model: string): Beginning {
  const { parts } = message;
  if (message.role === 'assistant' && !parts.every(isProse))
    throw new Error('Only a reply of text and reasoning can be continued. Write this one again instead.');
  const trace = message.model === model ? readTrace(database, message.id) : undefined;
  if (typeof trace !== 'object' || trace.cut) return { parts };
  const { lead, tokens, ends, glossary } = trace;
  const length = lengthOf(tracedText(parts));
  // A reply that was stopped ends at what the user had seen, which may be short of what was drawn.
  const written = length - lengthOf(lead);
  const count =
    1 +
    tokens.findLastIndex((token, index) => {
      return !glossary.endTokens.includes(token) && (ends[index] ?? Infinity) <= written;
    });
  const beginning = beginningAt(message, trace, count);
  return count > 0 && lengthOf(tracedText(beginning.parts)) === length ? beginning : { parts };
}

/** A trace counts characters through all of the reasoning, and then through the answer. */
function tracedText(parts: Part[]): StoredTrace['lead'] {
  return { content: textOf(parts), reasoning: textOf(parts, 'reasoning') };
}

function lengthOf({ content, reasoning }: StoredTrace['lead']): number {
  return reasoning.length + content.length;
}
