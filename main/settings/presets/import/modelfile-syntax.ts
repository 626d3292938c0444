import { shown } from './values.ts';

export interface Instruction {
  /** In capitals. */
  name: string;
  /** The name of a PARAMETER, or the role of a MESSAGE. */
  key: string;
  value: string;
}

const NAMES = 'FROM PARAMETER SYSTEM TEMPLATE ADAPTER LICENSE MESSAGE REQUIRES RENDERER PARSER DRAFT'.split(
  ' ',
);
const COMMENTED = ['PARAMETER', 'ADAPTER'];
const KEYED = ['PARAMETER', 'MESSAGE'];

function isBlank(line: string): boolean {
  return /^\s*(#|$)/.test(line);
}

/** The first word, and what follows it. */
function split(text: string): [word: string, rest: string] {
  const trimmed = text.trimStart();
  const end = trimmed.search(/\s|$/);
  return [trimmed.slice(0, end), trimmed.slice(end).trimStart()];
}

export function looksLikeModelfile(text: string): boolean {
  const [word, rest] = split(text.split('\n').find((line) => !isBlank(line)) ?? '');
  return NAMES.includes(word.toUpperCase()) && !rest.startsWith(':');
}

export function parseModelfile(text: string): Instruction[] {
  const lines = text.split('\n');
  const instructions: Instruction[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (isBlank(line)) continue;
    const [word, rest] = split(line);
    const name = word.toUpperCase();
    if (!NAMES.includes(name)) {
      throw new Error(
        `Line ${index + 1} begins with ${shown(word)}, which is no instruction of a Modelfile. Text of several lines goes between """ and """.`,
      );
    }
    const [key, start] = KEYED.includes(name) ? split(rest) : ['', rest];
    if (start === '') throw new Error(`Line ${index + 1} has no value after ${shown(line.trim())}.`);
    const { value, last } = readValue(COMMENTED.includes(name) ? withoutComment(start) : start, lines, index);
    instructions.push({ name, key, value });
    index = last;
  }
  return instructions;
}

/** Ollama has no comment after a value, but people write them. A bare stop string may hold a # of its own. */
function withoutComment(text: string): string {
  return /^("[^"]*"|“[^”]*”|[\d.,+-]+|[^"\s]+(?=\s+#\s))\s+#/.exec(text)?.[1] ?? text;
}

/** As in Ollama, a quoted value runs until a line ends with its quote, and nothing in it is an escape. */
function readValue(start: string, lines: string[], first: number): { value: string; last: number } {
  const quote = ['"""', '"'].find((mark) => start.startsWith(mark));
  // A word processor curls the quotes that it is given.
  if (!quote) return { value: start.trim().replace(/^“([^“”]*)”$/, '$1'), last: first };
  const parts: string[] = [];
  for (let last = first; last < lines.length; last++) {
    const part: string = last === first ? start.slice(quote.length) : (lines[last] ?? '');
    if (part.trimEnd().endsWith(quote)) {
      return { value: [...parts, part.trimEnd().slice(0, -quote.length)].join('\n'), last };
    }
    // Were a comment to hide the closing quote, the instructions after it would become part of the text.
    const end = part.indexOf(quote);
    if (end >= 0 && (last === first || quote.length > 1) && /^\s+#/.test(part.slice(end + quote.length))) {
      return { value: [...parts, part.slice(0, end)].join('\n'), last };
    }
    parts.push(part);
  }
  throw new Error(`The ${quote} on line ${first + 1} is never closed.`);
}
