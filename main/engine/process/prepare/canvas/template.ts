import type { Segment } from '../../../../../contract/canvas.ts';
import { joinSegments } from '../../../../../contract/template.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import { GAP } from '../../jobs/canvas-job.ts';
import type { Template } from '../../jobs/plans.ts';

type Tokenizer = Pick<Vocabulary, 'tokenize' | 'piece' | 'spell' | 'isControl'>;

export function freeTemplate(length: number): Template {
  return {
    tokens: new Int32Array(length).fill(GAP),
    pinnedPieces: new Map(),
    tokenless: new Map(),
    dropsSpaces: false,
    spaced: new Set(),
  };
}

export function templateOf(segments: readonly Segment[], vocabulary: Tokenizer): Template {
  const tokens: number[] = [];
  const { pinnedPieces, tokenless, spaced } = freeTemplate(0);
  const dropsSpaces = vocabulary.spell(vocabulary.tokenize('a,a')) === ' a , a';
  const spacesEveryWord = vocabulary.spell(vocabulary.tokenize('a')) === ' a';
  const joinsSpaces = [' a', ' 1'].some((word) => vocabulary.tokenize(word).length === 1);
  if (spacesEveryWord) spaced.add(0);

  // Neighbouring texts are one text to a tokeniser.
  const joined = joinSegments(segments);
  for (const [number, segment] of joined.entries()) {
    if (segment.type === 'gap') {
      for (let count = 0; count < segment.tokens; count++) tokens.push(GAP);
      continue;
    }
    // A word's token includes the space before it. A space left in front of a gap would rule out every word.
    const beforeGap = number < joined.length - 1;
    const yieldsSpace = beforeGap && joinsSpaces && /\S $/.test(segment.text);
    const own = vocabulary.tokenize(yieldsSpace ? segment.text.slice(0, -1) : segment.text);
    piecesOf(segment.text, own, vocabulary).forEach((piece, offset) =>
      pinnedPieces.set(tokens.length + offset, piece),
    );
    if (own.length === 0) tokenless.set(tokens.length, Buffer.from(segment.text));
    for (const token of own) tokens.push(token);
    if (yieldsSpace || (spacesEveryWord && own.length > 0 && /[\s([]$/.test(segment.text)))
      spaced.add(tokens.length);
  }
  return { tokens: Int32Array.from(tokens), pinnedPieces, tokenless, dropsSpaces, spaced };
}

/** Shares a text out among its tokens. The last takes whatever is left, so that none of it is ever lost. */
function piecesOf(text: string, tokens: Int32Array, vocabulary: Tokenizer): Uint8Array[] {
  const faithful = text.startsWith(vocabulary.spell(tokens));
  const bytes = Buffer.from(text);
  let [start, characters] = [0, 0];
  return Array.from(tokens, (token, index) => {
    const source = faithful ? '' : textBehind(token, text, characters, vocabulary);
    const length = faithful ? vocabulary.piece(token).length : Buffer.byteLength(source);
    const piece = bytes.subarray(start, index === tokens.length - 1 ? undefined : start + length);
    start += piece.length;
    characters += source.length;
    return piece;
  });
}

/** What a normalising tokeniser made into `token`, of the text from `start` on. An unknown token stands for a word. */
function textBehind(token: number, text: string, start: number, vocabulary: Tokenizer): string {
  const letters = Array.from(vocabulary.spell([token]).trim()).length;
  const source = vocabulary.isControl(token)
    ? /\s*(?:\p{P}|[^\s\p{P}]*)/uy
    : new RegExp(`\\s*(?:\\S\\p{M}*){0,${letters}}`, 'uy');
  source.lastIndex = start;
  return source.exec(text)?.[0] ?? '';
}
