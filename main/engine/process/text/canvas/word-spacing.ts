/** A word or a mark that the model wrote, between the text before it and the next piece, spaced only if typed so. */
interface Seam {
  before: string;
  word: string;
  after: string;
}

const CLOSES = /^[.,;:!?%…°™®\p{Pe}\p{Pf}]/u;
const OPENS = /[\s#¿¡\p{Sc}\p{Ps}\p{Pi}]$/u;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3000-\u303f\uff00-\uffef]/u;
/** Marks that the model writes between two parts of one word. */
const LINKS = /^[\p{Pd}/@_\\]$/u;
/** A mark with no space before it has none after it. */
const TIGHT_MARK = /(^|\S)[\p{Pd}/@_\\&+=*<>^~|]$/u;
const APOSTROPHE = /^['’]$/;
const CONTRACTION = /^(s|t|d|m|re|ve|ll)$/i;
/** Each of these is one word, although a mark lies before its last part, which the `\0` starts. */
const COMPOUNDS = [
  /\d\.\0\d/,
  /\d,\0\d{3}$/,
  /\d:\0\d\d$/,
  /[\p{L}\p{N}]\.\0(com|org|net|edu|gov)$/iu,
  /\bwww\.\0/i,
  /\b\p{L}\.\0\p{L}$/u,
  /[\p{L}\p{N}]['’]\0(s|t|d|m|re|ve|ll)$/iu,
  /\b\p{L}['’]\0\p{L}/u,
];
/** The most of the text before a word that any rule but that of quotation marks looks at. */
const LOOK_BACK = 8;

/** WordPiece drops all spacing, and spells every word and mark with a space before it. This says which to keep. */
export function takesSpace({ before, word, after }: Seam): boolean {
  const end = before.slice(-LOOK_BACK);
  if (COMPOUNDS.some((compound) => compound.test(`${end}\0${word}`))) return false;
  if (end === '' || OPENS.test(end) || TIGHT_MARK.test(end) || CLOSES.test(word)) return false;
  if (UNSPACED_SCRIPT.test(end.slice(-1)) || UNSPACED_SCRIPT.test(word)) return false;
  if (LINKS.test(word)) return /^\s/.test(after);
  if (APOSTROPHE.test(word) && (CONTRACTION.test(after.trim()) || /(s|\b\p{L})$/u.test(end))) return false;
  return !['"', "'"].some((mark) => (word === mark || end.endsWith(mark)) && isQuoting(before, mark));
}

/** Whether the last such mark in `text` opened a quotation. One inside a word is an apostrophe. */
function isQuoting(text: string, mark: string): boolean {
  const marks = text.match(new RegExp(`(?<![\\p{L}\\p{N}])${mark}|${mark}(?![\\p{L}\\p{N}])`, 'gu')) ?? [];
  const opens = new RegExp(`(^|[\\s\\p{Ps}\\p{Pd}:])${mark}`, 'u');
  return marks.length % 2 === 1 && opens.test(text);
}
