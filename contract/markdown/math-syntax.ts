import type { TokenizerExtension, Tokens } from 'marked';

export interface Formula {
  type: 'formula';
  raw: string;
  tex: string;
  display: boolean;
  /** A block whose end has not been written. */
  unclosed?: boolean;
}

/** At the start of a line. It may hold blank lines. */
const BLOCKS = [
  /^ {0,3}\$\$(?!\$)((?:(?!\$\$)[^])+)\$\$[ \t]*(?:\n|$)/,
  /^ {0,3}\\\[(?!\d[\d, ]*\\\])((?:(?!\\\])[^])+)\\\][ \t]*(?:\n|$)/,
];

/** Like a code fence, a block runs to the end until it is closed. */
const UNCLOSED_BLOCKS = [/^ {0,3}\$\$[ \t]*\n((?:(?!\$\$)[^])*)$/, /^ {0,3}\\\[[ \t]*\n((?:(?!\\\])[^])*)$/];

/** A longer run of dollars rates a price, and digits alone in escaped brackets are a citation. */
const DISPLAYED = [/^\$\$(?!\$)((?:\\.|[^\\$`])+)\$\$(?!\$)/s, /^\\\[(?!\d[\d, ]*\\\])([^`]+?)\\\]/];

const INLINE = [
  /^\\\(([^`]+?)\\\)/,
  // The dollars hug the formula, and the second begins no price or variable, though "th" or "s" may follow it.
  /^\$(?!\s)((?:\\.|[^\\$`\n])+)(?<![\s(/])\$(?=(?:th|st|nd|rd|s)\b|[^\w{(]|$)/,
  // What is surely TeX may run into a word: $\mu$m, H$_2$O.
  /^\$((?:\\[a-zA-Z]|[_^][\d{])(?:\\.|[^\\$`\n])*)(?<!\s)\$(?!\d)/,
  // Some models pad with spaces. That is a formula only if it could hardly be the words between two prices.
  /^\$ ([a-zA-Z]|[^$`\n]*[\\^_=][^$`\n]*) \$(?!\d)/,
];

/** Functions and differentials, which stand in a formula as words do in a sentence. */
const MATH_WORDS = /\b(?:log|ln|exp|sin|cos|tan|mod|max|min|d[a-z])\b|\w+(?=\()/g;

/** Whether what lies between two dollars is words, such as those between two prices. */
function isProse(tex: string): boolean {
  if (/[\\^_={}]/.test(tex)) return false;
  if (/^[\s,./]*$|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u.test(tex)) return true;
  const words = tex.replaceAll(MATH_WORDS, '');
  return (
    /\p{Ll}{2}\s+\p{Ll}{2}/u.test(words) ||
    (/\p{Ll}{2}\s|\s\p{Ll}{2}/u.test(words) && !/[-+*/<>|]/.test(words))
  );
}

function match(patterns: RegExp[], source: string, display: boolean): Formula | undefined {
  for (const pattern of patterns) {
    const [raw, tex] = pattern.exec(source) ?? [];
    if (raw === undefined || tex === undefined) continue;
    // Dollars have other uses, except on lines of their own.
    if (/^ *\$+(?![ \t]*\n|\$)/.test(raw) && isProse(tex)) continue;
    // To TeX, a per cent sign would hide the rest of the line.
    return { type: 'formula', raw, tex: tex.trim().replaceAll(/(?<!\\)%/g, '\\%'), display };
  }
  return undefined;
}

/** The formula that begins this text, within a line. */
export function inlineFormula(source: string): Formula | undefined {
  return match(DISPLAYED, source, true) ?? match(INLINE, source, false);
}

/** Dollars that open no formula stay together, or the last of them would open one. */
function dollars(source: string): Tokens.Text | undefined {
  const raw = /^\${2,}/.exec(source)?.[0];
  return raw === undefined ? undefined : { type: 'text', raw, text: raw };
}

function indexOf(pattern: RegExp, source: string): number | undefined {
  return pattern.exec(source)?.index;
}

/** Whether the lines before the next blank one open a block formula. */
export function leadsIntoFormula(source: string): boolean {
  return /^(?:.+\n)+? {0,3}(?:\$\$|\\\[)[ \t]*\n/.test(source);
}

export const MATH_SYNTAX: TokenizerExtension[] = [
  {
    name: 'formula',
    level: 'block',
    start: (source) => indexOf(/\n {0,3}(?:\$\$|\\\[)[ \t]*\n/, source),
    tokenizer: (source) => {
      const unclosed = match(UNCLOSED_BLOCKS, source, true);
      return unclosed ? { ...unclosed, unclosed: true } : match(BLOCKS, source, true);
    },
  },
  {
    name: 'formula',
    level: 'inline',
    start: (source) => indexOf(/\$|\\[([]/, source),
    tokenizer: (source) => inlineFormula(source) ?? dollars(source),
  },
];
