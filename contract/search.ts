import { z } from 'zod';

/** A message that holds every word of a query. */
const searchHitSchema = z.object({
  chatId: z.string(),
  title: z.string(),
  messageId: z.string(),
  role: z.enum(['user', 'assistant']),
  createdAt: z.number(),
  /** One line from around the first match, in pieces. */
  snippet: z.array(z.object({ text: z.string(), matches: z.boolean() })),
});
export type SearchHit = z.infer<typeof searchHitSchema>;

/** How many hits a search gives at first, and how many each request for more adds. */
export const HITS_PER_PAGE = 30;

export const searchResultSchema = z.object({
  /** Newest first. */
  hits: z.array(searchHitSchema),
  /** Whether a higher limit would find others. */
  more: z.boolean(),
});
export type SearchResult = z.infer<typeof searchResultSchema>;

/** Scripts that put no space between words, or as Korean, none before an ending. */
const UNSPACED = ['Hani', 'Hira', 'Kana', 'Hang', 'Thai', 'Laoo', 'Khmr', 'Mymr']
  .map((script) => String.raw`\p{sc=${script}}`)
  .join('');

/** What search takes for a word: a run of letters and digits, one character of an unspaced script, or an emoji. */
export const WORD = new RegExp(
  String.raw`[[\p{L}\p{N}]--[${UNSPACED}ー]][[\p{L}\p{N}\p{M}]--[${UNSPACED}ー]]*|[\p{L}\p{N}][\p{M}ﾞﾟ]*|\p{Extended_Pictographic}`,
  'gv',
);

/** The accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic. */
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g;

/** Letters that Unicode does not take apart, as they are typed on a keyboard that lacks them. */
const PLAIN: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' };
const NOT_PLAIN = new RegExp(`[${Object.keys(PLAIN).join('')}]`, 'g');

const ASCII = /^\p{ASCII}*$/u;

/** Text without the differences that search overlooks: case, accents and width. */
export function fold(text: string): string {
  if (ASCII.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(NOT_PLAIN, (letter) => PLAIN[letter] ?? letter)
    .normalize('NFC');
}
