import { diffArrays, type ArrayChange } from 'diff';
import { countTokens, gapOf, lettersOf, withGaps, type Letter } from '../../../contract/canvas-edits.ts';
import type { Segment } from '../../../contract/canvas.ts';
import type { Holds } from '../../../contract/canvases.ts';
import { formatCount } from '../../../contract/format.ts';

// Texts are compared on the thread that carries every reply. These two limits keep that to a moment.
const LONGEST_TEMPLATE = 50_000;
/** Of two texts that differ by more words than this, only the start and the end are compared. */
const MOST_EDITS = 500;

/** Fewer words in a row may be the same in two texts by chance. */
const FEWEST_SHARED_WORDS = 3;
const LONGEST_QUOTE = 60;
/** Scripts that are written without spaces are compared by the character. */
const WORD_LETTER = /[[\p{L}\p{N}\p{M}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]]/v;

/** A word or a mark with the white space before it, white space alone, or a gap. */
type Word = Letter[];

/** A word that two texts share, or what each has between two such words. */
interface Hunk {
  shared: boolean;
  from: Word[];
  to: Word[];
}

/** The stored form of what letters are marked with. */
export function holdsOf(letters: readonly Letter[]): Holds {
  const holds: Holds = { typed: [], pins: [] };
  const held = letters.filter(({ typed, pin }) => typed || pin !== null);
  for (const { address, typed, pin } of held.sort((one, other) => one.address - other.address)) {
    const [lastTyped, lastPin] = [holds.typed.at(-1), holds.pins.at(-1)];
    if (typed && lastTyped?.end === address) lastTyped.end++;
    else if (typed) holds.typed.push({ start: address, end: address + 1 });
    if (lastPin?.id === pin && lastPin.end === address) lastPin.end++;
    else if (pin !== null) holds.pins.push({ id: pin, start: address, end: address + 1 });
  }
  return holds;
}

/** A template's letters. The user typed all of it, but for passages of `basis` that the model wrote. */
export function templateLetters(segments: readonly Segment[], basis: readonly Letter[]): Letter[] {
  const texts = segments.filter((segment) => segment.type === 'text');
  if (texts.reduce((sum, { text }) => sum + text.length, 0) > LONGEST_TEMPLATE) {
    throw new Error(
      `The template is longer than the ${formatCount(LONGEST_TEMPLATE, 'character')} that a canvas takes. ` +
        'Shorten it, or run it with `gesso canvas`.',
    );
  }
  return markTyped(lettersOf(segments, [], { typed: [], pins: [] }), basis);
}

export function markTyped(letters: readonly Letter[], basis: readonly Letter[]): Letter[] {
  const sources = sharedPassages(basis, letters);
  return letters.map((letter) => ({
    ...letter,
    typed: letter.kind === 'given' && (sources.get(letter)?.typed ?? true),
  }));
}

/** Another version's letters, pinned too where it has the passages that are pinned in `from`. */
export function carryPins(from: readonly Letter[], to: readonly Letter[]): Letter[] {
  const text = to.filter((letter) => letter.text !== '');
  const sources = sharedPassages(from, text);
  // A pin that the version has already stays where it is, even if the same words come again elsewhere.
  const held = new Set(to.map(({ pin }) => pin));
  return to.map((letter) => {
    const carried = sources.get(letter)?.pin ?? null;
    return { ...letter, pin: letter.pin ?? (held.has(carried) ? null : carried) };
  });
}

/**
 * A template with the pins of the run on show: on its own words where it has them, and otherwise set into the gap
 * that lies where they were. Throws if there is no such gap.
 */
export function keepPins(shown: readonly Letter[], template: readonly Letter[]): Letter[] {
  if (!hasPin(shown)) return [...template];
  // The user's words are matched first, so that the same word in a gap is not taken for one of them.
  const hunks = hunksOf(wordsOf(shown, true), wordsOf(template, true), typedKey).flatMap((hunk) =>
    hunk.shared || !hunk.from.some(hasPin) ? hunk : hunksOf(hunk.from, hunk.to, key),
  );
  return hunks.flatMap((hunk) => {
    if (!hunk.shared) return setIntoGap(hunk.from.flat(), hunk.to.flat());
    const sources = new Map(pairsOf(hunk));
    return hunk.to.flat().map((letter) => ({ ...letter, pin: sources.get(letter)?.pin ?? null }));
  });
}

function hasPin(letters: readonly Letter[]): boolean {
  return letters.some(({ pin }) => pin !== null);
}

function setIntoGap(shown: Letter[], template: Letter[]): Letter[] {
  const last = shown.findLastIndex(({ pin }) => pin !== null);
  if (last < 0) return template;
  const at = template.findIndex(({ kind }) => kind === 'open');
  if (at < 0) {
    const pinned = textOf(shown.filter(({ pin }) => pin !== null));
    if (pinned.trim() === '') return template;
    throw new Error(
      `The template has no place for the pinned “${pinned.trim().slice(0, LONGEST_QUOTE)}”. ` +
        'Put those words or a gap back in it, or unpin them.',
    );
  }
  const kept = shown.slice(0, last + 1).filter(({ typed, pin }) => pin !== null || !typed);
  let room = countTokens(template.slice(at, at + 1));
  const filling = withGaps(
    kept,
    kept.filter(({ pin }) => pin === null),
  ).flatMap((letter) => {
    const tokens = Math.min(letter.tokens, room);
    room -= tokens;
    if (letter.text !== '') return letter;
    return tokens > 0 ? gapOf(tokens) : [];
  });
  // A pinned word brings its own space, and the template may have one before the gap.
  if (filling[0]?.text === ' ' && template[at - 1]?.text === ' ') filling.shift();
  return [
    ...template.slice(0, at),
    ...filling,
    ...(room > 0 ? [gapOf(room)] : []),
    ...template.slice(at + 1),
  ];
}

/** For each letter of `to` in a passage that both texts have, that letter in `from`. */
function sharedPassages(from: readonly Letter[], to: readonly Letter[]): Map<Letter, Letter> {
  if (from.length === 0) return new Map();
  const words = wordsOf(to, false);
  const passages: Hunk[][] = [[]];
  for (const hunk of hunksOf(
    wordsOf(
      from.filter(({ text }) => text !== ''),
      false,
    ),
    words,
    key,
  )) {
    if (hunk.shared) passages.at(-1)?.push(hunk);
    else passages.push([]);
  }
  const long = passages.filter(({ length }) => length >= Math.min(FEWEST_SHARED_WORDS, words.length));
  return new Map(long.flat().flatMap(pairsOf));
}

/** A shared word's letters in `to`, each with its own in `from`. The white space before it may differ. */
function pairsOf({ from: [from = []], to: [to = []] }: Hunk): [Letter, Letter][] {
  return to.flatMap((letter, at): [Letter, Letter][] => {
    const source = from.at(at - to.length);
    return source?.text === letter.text ? [[letter, source]] : [];
  });
}

function wordsOf(letters: readonly Letter[], partsTyped: boolean): Word[] {
  const words: Word[] = [];
  for (const [at, letter] of letters.entries()) {
    const before = letters[at - 1];
    const joins =
      before !== undefined &&
      letter.text !== '' &&
      (!partsTyped || before.typed === letter.typed) &&
      (/\s/.test(before.text) || (WORD_LETTER.test(before.text) && WORD_LETTER.test(letter.text)));
    if (joins) words.at(-1)?.push(letter);
    else words.push([letter]);
  }
  return words;
}

function textOf(letters: readonly Letter[]): string {
  return letters.reduce((all, { text }) => all + text, '');
}

/** Empty for a gap, which matches nothing. */
function key(word: Word): string {
  const text = textOf(word);
  return text.trim() || text;
}

function typedKey(word: Word): string {
  const text = key(word);
  return text && `${word[0]?.typed ? 'typed' : 'written'} ${text}`;
}

function hunksOf(from: Word[], to: Word[], keyOf: (word: Word) => string): Hunk[] {
  const [fromKeys, toKeys] = [from.map(keyOf), to.map(keyOf)];
  // Words that only one text has would use up the edits, as a long gap's do.
  const common = new Set(fromKeys).intersection(new Set(toKeys));
  common.delete('');
  const isCommon = (text: string): boolean => common.has(text);
  const [one, other] = [fromKeys.filter(isCommon), toKeys.filter(isCommon)];
  const changes = diffArrays(one, other, { maxEditLength: MOST_EDITS }) ?? diffEnds(one, other);
  const sharedIn = (keys: string[], absent: 'added' | 'removed'): number[] => {
    const isShared = changes.flatMap((change) =>
      change[absent] ? [] : change.value.map(() => !change.added && !change.removed),
    );
    return keys.flatMap((text, at) => (isCommon(text) ? at : [])).filter((_, at) => isShared[at]);
  };
  const [inFrom, inTo] = [sharedIn(fromKeys, 'added'), sharedIn(toKeys, 'removed')];

  const hunks: Hunk[] = [];
  let [fromStart, toStart] = [0, 0];
  for (let number = 0; number <= inFrom.length; number++) {
    const [fromAt, toAt] = [inFrom[number] ?? from.length, inTo[number] ?? to.length];
    hunks.push(
      { shared: false, from: from.slice(fromStart, fromAt), to: to.slice(toStart, toAt) },
      { shared: true, from: from.slice(fromAt, fromAt + 1), to: to.slice(toAt, toAt + 1) },
    );
    [fromStart, toStart] = [fromAt + 1, toAt + 1];
  }
  return hunks.filter((hunk) => hunk.from.length + hunk.to.length > 0);
}

/** A diff that takes all between the shared start and the shared end as replaced. */
function diffEnds(from: string[], to: string[]): Omit<ArrayChange<string>, 'count'>[] {
  const shortest = Math.min(from.length, to.length);
  let [start, end] = [0, 0];
  while (start < shortest && from[start] === to[start]) start++;
  while (start + end < shortest && from.at(-1 - end) === to.at(-1 - end)) end++;
  return [
    { value: from.slice(0, start), added: false, removed: false },
    { value: from.slice(start, from.length - end), added: false, removed: true },
    { value: to.slice(start, to.length - end), added: true, removed: false },
    { value: from.slice(from.length - end), added: false, removed: false },
  ];
}
