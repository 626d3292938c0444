// What a request tells the loop guard: whether it is on, and how much repetition the user has asked for.
import { textOf } from '../../../../contract/parts.ts';
import type { GenerationRequest } from '../../../inference/generation.ts';
import { lettersOf, type LoopWatch } from '../jobs/reply-job.ts';

/** An instruction stands at the start or the end of a long message, within this many characters. */
const INSTRUCTION_LENGTH = 500;
const MOST_GIVEN = 100_000;

/** "Times" in other languages. Whatever word stands before it may be a number. */
const TIMES = String.raw`(fois|veces|vezes|volte|keer|gånger|ganger|gange|kertaa|razy|krát|kez|kere|defa|kali|lần|раза?|разів|φορές|פעמים|مرة|مرات|بار|बार)(?!\p{L})`;
/** Except these, which make "sometimes", "once more", "this time" and the like. */
const NO_NUMBERS =
  'a|às|as|des|une|la|le|cette|chaque|prochaine|première|dernière|alle|deze|een|nog|bir|bu|ещё|еще|как|этот|один|каждый';
const COUNT_IN_DIGITS = new RegExp(
  [
    String.raw`\d[\s-]?(${TIMES}|(times|copies|repetitions|mal)\b|ครั้ง|[次遍回번])(?!\s?\d)`,
    // "80x" and "x80", but no algebra.
    String.raw`\d\d\s?[x×](?![\w^]|\s?[-+*/=\d])|(?<![\d)]\s?|\p{L})[x×]\s?\d\d`,
  ].join('|'),
  'u',
);
const COUNT_IN_WORDS = new RegExp(
  [
    String.raw`(teen|ty|ten|eleven|twelve|dozen|hundred|thousand|million)([\s-]\w+)? times`,
    String.raw`(zehn|zig|ßig|hundert|tausend) ?mal`,
    String.raw`[十百千万][一二三四五六七八九]?[次遍回]`,
    String.raw`(?<!\d|(^|\P{L})(${NO_NUMBERS}))\s${TIMES}`,
  ].join('|'),
  'u',
);
/** With these, words of the user's own may go round any number of times. */
const REPEATING =
  /repeat|over and over|again and again|forever|wiederhol|r[eé]p[eèé]t|repit|ripet|повтор|重复|繰り返|반복/;

/** Undefined if the guard is off. Left to itself it is on in the app, unless the reply is meant never to end. */
export function loopWatch(
  { settings, rewritable = false, messages, raw }: GenerationRequest,
  reasoning: LoopWatch['reasoning'],
): LoopWatch | undefined {
  if (!(settings.loop_guard ?? (rewritable && !settings.ignore_eos))) return undefined;
  const question = messages.findLast(({ role }) => role === 'user');
  const message = typeof raw?.prompt === 'string' ? raw.prompt : textOf(question?.parts ?? []);
  return { retracts: rewritable, reasoning, ...repetitionAskedIn(message) };
}

export function repetitionAskedIn(message: string): Pick<LoopWatch, 'given' | 'count' | 'countOfGiven'> {
  const isLong = message.length > 2 * INSTRUCTION_LENGTH;
  const ends = isLong
    ? `${message.slice(0, INSTRUCTION_LENGTH)}\n${message.slice(-INSTRUCTION_LENGTH)}`
    : message;
  const instruction = ends.normalize('NFKC').toLowerCase();
  // "5 rows of 20" makes 100.
  const [largest = 0, next = 1] = Array.from(instruction.matchAll(/\d+([,. ]\d{3})*/g), ([digits]) =>
    Number(digits.replaceAll(/\D/g, '')),
  ).sort((first, second) => second - first);
  const number = largest * Math.max(next, 1);
  const count = COUNT_IN_WORDS.test(instruction) ? Infinity : COUNT_IN_DIGITS.test(instruction) ? number : 0;
  return {
    given: lettersOf(message.slice(-MOST_GIVEN)),
    count,
    countOfGiven: count || (REPEATING.test(instruction) ? Infinity : number),
  };
}
