import type { Message } from '../../../contract/chats.ts';
import type { Beginning } from '../chats/request.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readTrace, type StoredTrace } from '../../store/tables/traces.ts';

/** A reply's first `count` tokens, and `then` more. The engine spells whatever of them had yet to come to text. */
export function beginningAt(
  message: Message,
  trace: StoredTrace,
  count: number,
  ...then: number[]
): Beginning {
  const { lead, tokens, ends, glossary } = trace;
  const given = lead.reasoning.length + lead.content.length;
  const length = given + (ends[count - 1] ?? 0);
  const reasoning = message.reasoning.slice(0, length);
  const content = message.content.slice(0, length - reasoning.length);
  const known = reasoning.length + content.length - given;
  const inheritedTokens = {
    tokens: [...tokens.subarray(0, count), ...then],
    known,
    vocabularySize: glossary.size,
  };
  return { content, reasoning, lineage: { lead, baseId: message.id, inheritedTokens } };
}

/** The whole of a reply: its very tokens if `model` wrote them and they are known, or else its text. */
export function wholeBeginning(database: Database, message: Message, model: string): Beginning {
  const { content, reasoning } = message;
  const trace = message.model === model ? readTrace(database, message.id) : undefined;
  if (typeof trace !== 'object' || trace.cut) return { content, reasoning };
  const { lead, tokens, ends, glossary } = trace;
  // A reply that was stopped ends at what the user had seen, which may be short of what was drawn.
  const written = reasoning.length + content.length - lead.reasoning.length - lead.content.length;
  const count =
    1 +
    tokens.findLastIndex((token, index) => {
      return !glossary.endTokens.includes(token) && (ends[index] ?? Infinity) <= written;
    });
  const beginning = beginningAt(message, trace, count);
  const isWhole = beginning.content === content && beginning.reasoning === reasoning;
  return isWhole && count > 0 ? beginning : { content, reasoning };
}
