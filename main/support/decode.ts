import { isAscii, isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import type Iconv from 'iconv-lite';
import type * as Jschardet from 'jschardet';

// The two packages are eighty files, which a command that reads only ASCII must not wait for.
const require = createRequire(import.meta.url);
const iconv = (): typeof Iconv => require('iconv-lite') as typeof Iconv;
const chardet = (): typeof Jschardet.chardet => (require('jschardet') as typeof Jschardet).chardet;

export interface DecodedText {
  text: string;
  warnings: string[];
}

/** What editors save besides Unicode: the name that both libraries know, and the one that people do. */
const LEGACY_ENCODINGS = new Map([
  ['gb18030', 'GB18030'],
  ['big5hkscs', 'Big5'],
  ['cp932', 'Shift-JIS'],
  ['euc-jp', 'EUC-JP'],
  ['cp949', 'EUC-KR'],
  ['koi8-r', 'KOI8-R'],
  ['iso8859-2', 'ISO-8859-2'],
  ...[874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257].map(
    (page) => [`cp${page}`, `Windows-${page}`] as const,
  ),
]);
const UNICODE_ENCODINGS = ['utf-8-sig', 'utf-16-le', 'utf-16-be'];

/** How much of a file its encoding is told by. */
const SAMPLE_BYTES = 2 ** 16;
/** The detector's confidence in a text with only an accent or two, which fit nearly any alphabet. */
const FAINT = 0.1;

/** The text of a file in whichever encoding an editor saved it, with `\n` for every line ending. */
export function decodeText(bytes: Uint8Array): DecodedText {
  const decoder = new FileDecoder();
  const text = decoder.write(bytes) + decoder.end();
  if (text.includes('\0')) throw notText();
  // The end-of-file mark is what DOS tools append.
  return {
    text: text
      .replace(/^\uFEFF+/, '')
      .replace(/\cZ$/, '')
      .replaceAll(/\r\n?/g, '\n'),
    warnings: decoder.warnings,
  };
}

/** Decodes a file that comes in chunks. Its text is held back until there is enough to tell the encoding by. */
export class FileDecoder {
  #held = Buffer.alloc(0);
  #encoding = 'utf-8';
  #decoder: ReturnType<typeof Iconv.getDecoder> | undefined;
  #damaged = false;

  /** What the user should know about how the file was read. */
  get warnings(): string[] {
    const guess = LEGACY_ENCODINGS.get(this.#encoding);
    return [
      guess && `It is not Unicode, and was read as ${guess}. If the text looks wrong, save it as UTF-8.`,
      this.#damaged && 'Some of its bytes are damaged, and were read as \uFFFD.',
    ].filter((warning) => typeof warning === 'string');
  }

  write(chunk: Uint8Array): string {
    this.#held = Buffer.concat([this.#held, chunk]);
    return this.#decoder || this.#held.length >= SAMPLE_BYTES ? this.#release() : '';
  }

  end(): string {
    const text = this.#release();
    const rest = this.#decoder?.end() ?? '';
    this.#damaged ||= rest.includes('\uFFFD');
    return text + rest;
  }

  #release(): string {
    const bytes = this.#held;
    this.#held = Buffer.alloc(0);
    if (!this.#decoder) {
      if (isAscii(bytes) && !bytes.includes(0)) return bytes.toString();
      this.#encoding = encodingOf(bytes);
      this.#decoder = iconv().getDecoder(this.#encoding);
    }
    const text = this.#decoder.write(bytes);
    // A U+FFFD that the file really has is no damage.
    this.#damaged ||= text.includes('\uFFFD') && !bytes.includes('\uFFFD');
    return text;
  }
}

/** The detector's answer, except in the three cases that it gets wrong. */
function encodingOf(bytes: Buffer): string {
  // It does not say which way a byte order mark points, and takes a short text in UTF-16 for binary data.
  if (bytes.toString('hex', 0, 2) === 'fffe' || bytes[1] === 0) return 'utf-16-le';
  if (bytes.toString('hex', 0, 2) === 'feff' || bytes[0] === 0) return 'utf-16-be';

  // It rules UTF-8 out at the first bad byte. Half of a short text in an East Asian encoding can be UTF-8 by chance.
  const share = utf8ShareOf(bytes);
  if (share >= 0.9) return 'utf-8';
  const guesses = detect(bytes);
  const [best] = guesses;
  const isEastAsian = best && best.confidence >= FAINT && /^(zh|ja|ko)/.test(best.language ?? '');
  if (share >= 0.5 && !isEastAsian) return 'utf-8';
  if (!best?.encoding) throw notText();

  // It picks an alphabet at random for "£5".
  const western = guesses.find(({ encoding }) => encoding === 'cp1252')?.confidence ?? 0;
  if (best.confidence < Math.min(FAINT, 3 * western)) return 'cp1252';
  return { 'utf-8-sig': 'utf-8', euc_jis_2004: 'euc-jp' }[best.encoding] ?? best.encoding;
}

/** The detector reads only the start of what it is given, and a long run of ASCII would tell it nothing. */
function detect(bytes: Buffer): ReturnType<typeof Jschardet.chardet.detectAll> {
  const first = bytes.findIndex((byte) => byte === 0 || byte > 0x7f);
  return chardet().detectAll(bytes.subarray(first - (first % 1024)).subarray(0, SAMPLE_BYTES), {
    includeEncodings: [...UNICODE_ENCODINGS, ...LEGACY_ENCODINGS.keys()],
    compatNames: false,
    ignoreThreshold: true,
  });
}

/** Of the characters beyond ASCII, the share that are sound when read as UTF-8. */
function utf8ShareOf(bytes: Buffer): number {
  // Russian or Arabic in UTF-16 is all ASCII, half of it control characters. A stray NUL alone is no sign of that.
  if (bytes.includes(0) && bytes.some((byte) => byte > 0 && byte < 9)) return 0;
  if (isUtf8(bytes)) return 1;
  const text = new TextDecoder().decode(bytes, { stream: bytes.length >= SAMPLE_BYTES });
  const beyondAscii = text.replaceAll(/\p{ASCII}+/gu, '');
  return beyondAscii === '' ? 1 : beyondAscii.replaceAll('\uFFFD', '').length / beyondAscii.length;
}

function notText(): Error {
  return new Error('It is not text, or has NUL bytes in it. Save it as plain text in UTF-8.');
}
