import { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import type { ControlToken, Vocabulary } from '../../formats/vocabulary.ts';

/** Such as `</think>` or `[INST]`. A template may use one as a marker, although it is no control token. */
const TEMPLATE_TAG = /<[^<>\s'"]{2,40}>|\[\/?[A-Z_]{2,40}\]/g;

/** Tokenises a prompt. A control token or a tag counts as one only where the template wrote all of its spelling. */
export class ControlText {
  readonly #vocabulary: Vocabulary;
  /** The control tokens, and the tags that the tokeniser would make one token of even in plain text. */
  readonly #spellings: RegExp;

  constructor(vocabulary: Vocabulary, template: string) {
    const wholeTags = tagsOf(template).filter((tag) => vocabulary.tokenize(tag).length === 1);
    this.#vocabulary = vocabulary;
    this.#spellings = anyOf([...vocabulary.controlTokens.keys(), ...wholeTags]);
  }

  /**
   * A plain string is all the template's. It may stop early once it has more than `most` tokens. `known` keeps the
   * tokens of each piece of text, for another prompt that has the same pieces.
   */
  tokenize(text: MarkedText | string, most = Infinity, known = new Map<string, Int32Array>()): number[] {
    const tokens: number[] = [];
    for (const piece of this.#pieces(typeof text === 'string' ? MarkedText.own(text) : text)) {
      if (typeof piece === 'number') tokens.push(piece);
      else {
        const own = known.get(piece) ?? this.#vocabulary.tokenize(piece, most - tokens.length);
        known.set(piece, own);
        for (const token of own) tokens.push(token);
      }
      if (tokens.length > most) break;
    }
    return tokens;
  }

  /** Splits at control tokens just as llama.cpp does, and inside each foreign tag so that it is not made a token. */
  *#pieces(text: MarkedText): Generator<string | number> {
    const spellings = new RegExp(this.#spellings);
    let previous: ControlToken | undefined;
    let start = 0;
    const upTo = (end: number, next?: ControlToken): string => {
      const piece = text.value.slice(start, end);
      const opened = previous?.stripsRight ? piece.trimStart() : piece;
      previous = next;
      start = end;
      return next?.stripsLeft ? opened.trimEnd() : opened;
    };
    for (let match = spellings.exec(text.value); match; match = spellings.exec(text.value)) {
      const control = this.#vocabulary.controlTokens.get(match[0]);
      if (!text.isOwn(match.index, spellings.lastIndex)) {
        spellings.lastIndex = match.index + 1;
        if (!control) yield upTo(spellings.lastIndex);
      } else if (control) {
        yield upTo(match.index, control);
        yield control.token;
        start = spellings.lastIndex;
      }
    }
    yield upTo(text.length);
  }
}

export function tagsOf(template: string): string[] {
  return [...new Set(template.match(TEMPLATE_TAG))];
}

/** Matches the longest of the spellings that start at one place. */
function anyOf(spellings: string[]): RegExp {
  const longestFirst = spellings.toSorted((first, second) => second.length - first.length);
  return new RegExp(longestFirst.map((spelling) => RegExp.escape(spelling)).join('|') || '(?!)', 'g');
}
