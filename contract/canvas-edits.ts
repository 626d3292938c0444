import type { Cell, Frame, Segment } from './canvas.ts';
import type { Holds, Redo, Stretch } from './canvases.ts';
import { joinSegments } from './template.ts';

const UNSEEN: Cell = { text: '', state: 'masked', confidence: 0 };

/** A new ending is seldom as long as the old one, and the model stops where it is done. */
const SPARE_TOKENS = 64;

/**
 * One character of a run, or some of its tokens that have no text. Pins and typed text are kept by the character,
 * because the next run's tokeniser may cut the same text at other places.
 */
export interface Letter {
  /** `given` came with the request and `written` from the model. `open` never settled. */
  kind: 'given' | 'written' | 'open' | 'unused';
  /** Empty for `open` and `unused`. */
  text: string;
  /** A cell's tokens count on its last character that is not white space. */
  tokens: number;
  cell: number;
  /** The given characters are numbered first, so that their addresses hold while the model writes between them. */
  address: number;
  typed: boolean;
  /** The id of its pin. */
  pin: string | null;
}

const KINDS = {
  pinned: 'given',
  settled: 'written',
  masked: 'open',
  draft: 'open',
  unused: 'unused',
} as const;

/**
 * The cells after the frame at `position`, on the canvas as large as it has become by the last frame, so that
 * scrubbing moves nothing. A cell that two positions share is the same object in both.
 */
export function cellsAt(frames: readonly Frame[], position = frames.length - 1): Cell[] {
  const cells = new Array<Cell>(frames.at(-1)?.size ?? 0).fill(UNSEEN);
  for (const { changes } of frames.slice(0, position + 1)) {
    for (const change of changes) {
      // In runs stored before format 12, a stop string could blank given text.
      if (change.index < cells.length && cells[change.index]?.state !== 'pinned')
        cells[change.index] = change;
    }
  }
  return cells;
}

function letterOf(kind: Letter['kind'], text: string, tokens: number, cell: number): Letter {
  return { kind, text, tokens, cell, address: -1, typed: false, pin: null };
}

export function gapOf(tokens: number): Letter {
  return letterOf('open', '', tokens, -1);
}

/** A run's letters. Where the model has laid out no cells, each word of the segments stands for a token. */
export function lettersOf(segments: readonly Segment[], cells: readonly Cell[], holds: Holds): Letter[] {
  const letters = cells.length > 0 ? spell(cells) : joinSegments(segments).flatMap(spellSegment);
  const ofKind = (kind: Letter['kind']): Letter[] => letters.filter((letter) => letter.kind === kind);
  const numbered = ofKind('given').concat(ofKind('written'));
  numbered.forEach((letter, address) => (letter.address = address));
  const within = ({ start, end }: Stretch): Letter[] => numbered.slice(start, end);
  for (const stretch of holds.typed) for (const letter of within(stretch)) letter.typed = true;
  for (const pin of holds.pins) for (const letter of within(pin)) letter.pin = pin.id;
  return letters;
}

function spellSegment(segment: Segment): Letter[] {
  if (segment.type === 'gap') return [gapOf(segment.tokens)];
  const words = segment.text.match(/\s*(?:[\p{L}\p{M}]+|\S)|\s+/gu) ?? [];
  const letters = spell(words.map((text) => ({ text, state: 'pinned' })));
  for (const letter of letters) letter.cell = -1;
  return letters;
}

function spell(cells: readonly Pick<Cell, 'text' | 'state'>[]): Letter[] {
  const letters: Letter[] = [];
  let tokens = 0;
  for (const [cell, { text, state }] of cells.entries()) {
    const kind = KINDS[state];
    if (kind === 'open' || kind === 'unused') {
      letters.push(letterOf(kind, '', 1, cell));
      continue;
    }
    // The first tokens of a character that spans several have no text.
    tokens = cells[cell - 1]?.state === state && cells[cell - 1]?.text === '' ? tokens + 1 : 1;
    const bearerEnd = (text.trimEnd() || text).length;
    let end = 0;
    for (const letter of text) {
      end += letter.length;
      letters.push(letterOf(kind, letter, end === bearerEnd ? tokens : 0, cell));
    }
  }
  return letters;
}

export function countTokens(letters: readonly Letter[]): number {
  return letters.reduce((sum, { tokens }) => sum + tokens, 0);
}

export function segmentsOf(letters: readonly Letter[]): Segment[] {
  return joinSegments(
    letters.map(({ text, tokens }) => (text ? { type: 'text', text } : { type: 'gap', tokens })),
  );
}

/** Whether a letter makes its cell look pinned. A pinned space that a tokeniser gave to the next word does not. */
export function showsPin({ pin, text, tokens }: Letter): boolean {
  return pin !== null && (tokens > 0 || text.trim() !== '');
}

export function lettersIn(letters: readonly Letter[], { start, end }: Stretch): Letter[] {
  return letters.filter(({ cell }) => cell >= start && cell < end);
}

/** Those of the letters that the model may write again. Unused tokens count only where there are no others. */
export function redoable(letters: readonly Letter[]): Letter[] {
  const free = letters.filter(isFree);
  const used = free.filter(({ kind }) => kind !== 'unused');
  return used.length > 0 ? used : free;
}

function isFree({ typed, pin }: Letter): boolean {
  return !typed && pin === null;
}

/**
 * Turns `chosen` into gaps, as well as whatever never settled, and leaves out the other unused tokens.
 * The last chosen gap grows by `extra` tokens.
 */
export function withGaps(letters: readonly Letter[], chosen: readonly Letter[], extra = 0): Letter[] {
  const opened = new Set(chosen);
  const result: Letter[] = [];
  let gap: Letter[] = [];
  function closeGap(): void {
    const tokens = countTokens(gap) + (gap.some((letter) => letter === chosen.at(-1)) ? extra : 0);
    if (tokens > 0 || gap.some(({ text }) => !/\s/.test(text))) result.push(gapOf(Math.max(tokens, 1)));
    gap = [];
  }
  for (const letter of letters) {
    if (opened.has(letter) || letter.kind === 'open') gap.push(letter);
    else if (letter.kind !== 'unused') {
      // A space at the end of a gap stays, since it parts the gap from the next word.
      const space = gap.slice(-1).filter(({ text }) => text === ' ');
      closeGap();
      result.push(...space.map((kept) => ({ ...kept, tokens: 0 })), letter);
    }
  }
  closeGap();
  return result;
}

/** What a redo asks of the model. No redo opens a letter that is pinned or typed. */
export function afterRedo(letters: readonly Letter[], redo: Redo): Letter[] {
  switch (redo.type) {
    case 'selection':
      return withGaps(letters, redoable(lettersIn(letters, redo)), redo.extra);
    case 'ending': {
      const ending = lettersIn(letters, { start: redo.start, end: Infinity });
      return [...withGaps(letters, redoable(ending)), gapOf(SPARE_TOKENS)];
    }
    case 'rest':
      // A gap keeps the length that it was given, whereas a free reply's unused end was never asked for.
      return withGaps(
        letters,
        letters.some(({ kind }) => kind === 'given') ? letters.filter(isFree) : redoable(letters),
      );
    case 'again':
      return withGaps(
        letters,
        letters.filter((letter) => letter.kind !== 'given' && isFree(letter)),
      );
  }
}
