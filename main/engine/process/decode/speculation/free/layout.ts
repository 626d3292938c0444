// How models lay out JSON, where a grammar leaves the white space to them.

const code = (character: string): number => character.charCodeAt(0);
const [NEWLINE, SPACE, COMMA, COLON] = [code('\n'), code(' '), code(','), code(':')];
const BLANKS = [NEWLINE, SPACE, code('\t')];
const OPENERS = [code('{'), code('[')];
const CLOSERS = [code('}'), code(']')];
const USUAL_STEP = 2;

/** The line that is being written. */
export interface Line {
  last: number;
  /** Whether it has nothing but its indent so far. */
  isBlank: boolean;
  indent: number;
  /** The indent that the line before calls for. */
  due: number;
  /** The first indent of the text, or 0. */
  step: number;
}

export const FIRST_LINE: Line = { last: NEWLINE, isBlank: true, indent: 0, due: 0, step: 0 };

export function lineAfter(line: Line, byte: number): Line {
  const { last, isBlank, indent, step } = line;
  if (byte === NEWLINE) {
    const deeper = OPENERS.includes(last) ? 1 : last === COMMA ? 0 : -1;
    return { last: byte, isBlank: true, indent: 0, due: indent + deeper * (step || USUAL_STEP), step };
  }
  if (isBlank && byte === SPACE) return { ...line, last: byte, indent: indent + 1 };
  return { ...line, last: byte, isBlank: false, step: step || indent };
}

/** The white space that each layout would write next. `next` is the byte that must follow it, if only one may. */
const BLANK_OF = {
  compact: () => undefined,
  inline: ({ last }) => (last === COMMA || last === COLON ? SPACE : undefined),
  indented({ last, isBlank, indent, due }, next) {
    if (isBlank) return indent < due ? SPACE : undefined;
    if (last === COLON) return SPACE;
    return last === COMMA || OPENERS.includes(last) || CLOSERS.includes(next ?? 0) ? NEWLINE : undefined;
  },
} satisfies Record<string, (line: Line, next: number | undefined) => number | undefined>;

export type Layout = keyof typeof BLANK_OF;
export const LAYOUTS = Object.keys(BLANK_OF) as Layout[];

/** Which of the bytes that a grammar allows a layout writes. Nothing if they differ by more than white space. */
export function nextByte(layout: Layout, line: Line, choices: Uint8Array): number | undefined {
  if (choices.length === 1) return choices[0];
  const visible = choices.filter((byte) => !BLANKS.includes(byte));
  const next = visible.length === 1 ? visible[0] : undefined;
  const blank = BLANK_OF[layout](line, next);
  if (blank !== undefined && choices.includes(blank)) return blank;
  // After a comma, a space is the nearest thing to a new line.
  return blank === NEWLINE && line.last === COMMA && choices.includes(SPACE) ? SPACE : next;
}
