import { randomUUID } from 'node:crypto';
import type { FlatMessage } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import type { MarkedText } from '../../../chat-template/jinja/marked-text.ts';
import type { PictureLayout } from '../../jobs/plans.ts';

/**
 * Carries one request's pictures through its template. Each stands in its message's text as a random word, which no
 * text of the user's can spell. So any template, and any recasting, keeps a picture in its place.
 */
export class PictureMarks {
  readonly #layouts: ReadonlyMap<string, PictureLayout> | undefined;
  readonly #mark = randomUUID();
  readonly #marked: PictureLayout[] = [];
  /** A template may change the case of a message. */
  readonly #pattern = new RegExp(`${this.#mark}(\\d+)_`, 'gi');

  /** `layouts` are by the pictures' hashes. */
  constructor(layouts?: ReadonlyMap<string, PictureLayout>) {
    this.#layouts = layouts;
  }

  mark({ pieces, ...message }: FlatMessage): FlatMessage {
    const texts = pieces?.map((piece) => {
      if (piece.type === 'text') return piece.text;
      const layout = this.#layouts?.get(piece.hash);
      if (!layout) throw new RequestError('invalid', `The image ${piece.name} is missing. Attach it again.`);
      return `${this.#mark}${this.#marked.push(layout) - 1}_`;
    });
    return texts ? { ...message, content: texts.join('') } : message;
  }

  layoutsIn(text: string): PictureLayout[] {
    return this.#matches(text).map(({ layout }) => layout);
  }

  without(text: string): string {
    return this.#marked.length > 0 ? text.replace(this.#pattern, '') : text;
  }

  /** The text between the pictures, and the parts of each picture, in order. The first is always text. */
  *split(text: MarkedText): Generator<MarkedText | PictureLayout[number]> {
    let from = 0;
    for (const { start, end, layout } of this.#matches(text.value)) {
      yield text.slice(from, start);
      yield* layout;
      from = end;
    }
    yield text.slice(from);
  }

  #matches(text: string): { start: number; end: number; layout: PictureLayout }[] {
    if (this.#marked.length === 0) return [];
    return Array.from(text.matchAll(this.#pattern), ({ 0: mark, 1: number, index }) => ({
      start: index,
      end: index + mark.length,
      layout: this.#marked[Number(number)] ?? [],
    }));
  }
}
