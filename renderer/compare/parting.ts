import type { Message } from '../../contract/chats.ts';
import { textOf } from '../../contract/parts.ts';

type Reply = Pick<Message, 'parts' | 'status'>;

const EXCERPT_WORDS = 8;
const WORDS = new Intl.Segmenter(undefined, { granularity: 'word' });

export interface Parting {
  /** How many words the two share, and the last few of them. */
  words: number;
  before: string;
  /** How each goes on. Empty for one that ends there. */
  after: [string, string];
}

/** A reply that was broken off may end in part of a character. */
function comparedText({ parts, status }: Reply): string {
  const text = [textOf(parts, 'reasoning'), textOf(parts)].filter(Boolean).join('\n\n');
  return status === 'complete' ? text : text.replace(/\uFFFD+$/, '');
}

/** Where each word starts, up to a limit. */
function wordStarts(text: string, most = Infinity): number[] {
  const words = Iterator.from(WORDS.segment(text)).filter(({ isWordLike }) => isWordLike);
  return words
    .take(most)
    .map(({ index }) => index)
    .toArray();
}

/** The word at which two replies first differ. Null if they agree up to where one is unfinished. */
export function partingOf(left: Reply, right: Reply): Parting | 'same' | null {
  const [one, other] = [comparedText(left), comparedText(right)];
  let shared = 0;
  while (shared < one.length && one[shared] === other[shared]) shared++;
  const breaksOff = (reply: Reply, text: string): boolean =>
    reply.status !== 'complete' && text.length === shared;
  if (breaksOff(left, one) || breaksOff(right, other)) return null;
  if (one === other) return 'same';

  const start = Math.min(
    ...[one, other].map((text) => WORDS.segment(text).containing(shared)?.index ?? shared),
  );
  const earlier = wordStarts(one.slice(0, start));
  const from = earlier.length > EXCERPT_WORDS ? earlier.at(-EXCERPT_WORDS) : 0;
  const excerpt = (text: string): string => {
    const rest = text.slice(start);
    return rest.slice(0, wordStarts(rest, EXCERPT_WORDS + 1)[EXCERPT_WORDS]);
  };
  return { words: earlier.length, before: one.slice(from, start), after: [excerpt(one), excerpt(other)] };
}
