import { appendParts, textOf, textParts, type Part } from '../../../../../contract/parts.ts';
import type { ToolCall } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import type { ReplyStart } from '../../prepare/prompt/request-prompt.ts';
import { ReasoningSplitter, type Sections as Parts } from '../reasoning.ts';
import { CallParser } from '../tools/call-parser.ts';
import { StopStrings } from './stop-strings.ts';

export interface Pieces {
  piece(token: number): Uint8Array;
  isControl(token: number): boolean;
}

/** What some more of a reply comes to. */
export interface Output extends Parts {
  calls: ToolCall[];
}

/**
 * Tokens to text: whole characters only, with reasoning and tool calls apart from the answer. Stop strings come
 * last, so they see only the answer's free text, and only what the model wrote of that.
 */
export class ReplyText {
  /** Everything that has been given out. */
  parts: Part[] = [];
  /** The texts that it looks for. */
  readonly markers: string[];
  readonly #formatMarkers: string[];
  readonly #pieces: Pieces;
  readonly #utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  readonly #stops: StopStrings;
  readonly #splitter: ReasoningSplitter | undefined;
  #parser: CallParser | undefined;
  /** How many characters the model has written since the last token that it was given. */
  #written = 0;

  constructor(pieces: Pieces, stops: readonly string[], start: Omit<ReplyStart, 'mayReason'>) {
    const { markers, promptEnd, continuation, tools, formatted } = start;
    const usedStops = formatted ? [] : stops;
    this.#pieces = pieces;
    this.#stops = new StopStrings(usedStops);
    this.#splitter = markers ? new ReasoningSplitter(markers, promptEnd) : undefined;
    this.#parser = tools?.callable.length ? new CallParser(tools.syntax, tools.callable) : undefined;
    const own = [markers?.open, markers?.close, markers?.direct].filter((marker) => marker !== undefined);
    this.#formatMarkers = [...own, ...(this.#parser?.markers ?? [])];
    this.markers = [...usedStops, ...this.#formatMarkers];
    if (continuation.length > 0) this.#skip(this.#utf8.decode(continuation, { stream: true }));
  }

  get stopString(): string | undefined {
    return this.#stops.found;
  }

  get stopped(): boolean {
    return this.stopString !== undefined;
  }

  get inReasoning(): boolean {
    return this.#splitter?.inReasoning ?? false;
  }

  get inCall(): boolean {
    return this.#parser?.inCall ?? false;
  }

  get whole(): Parts {
    return { reasoning: textOf(this.parts, 'reasoning'), content: textOf(this.parts) };
  }

  /** A control token is not text, but a marker may be made of them. */
  shows(token: number, markers = this.markers): boolean {
    if (!this.#pieces.isControl(token)) return true;
    const spelling = Buffer.from(this.#pieces.piece(token)).toString();
    return markers.some((marker) => marker.includes(spelling));
  }

  /** For a token that the model wrote. */
  push(token: number): Output {
    const text = this.#decode(token);
    this.#written += text.length;
    return this.#give(this.#parse(this.#split(text)));
  }

  /** For a token that the request gave, which no stop string can take back. */
  replay(token: number): Output {
    this.#written = 0;
    return this.#give(this.#parse(this.#split(this.#decode(token))));
  }

  /** For where the next token is known to begin a character. */
  dropHalfCharacter(): void {
    this.#utf8.decode();
  }

  /**
   * The text that was held back. Half a character is dropped, as it would only show as U+FFFD. So is half a marker,
   * if the reply was cut short.
   */
  end(cutShort = false): Output {
    const output = this.#parse(this.#splitter?.end(cutShort) ?? { reasoning: '', content: '' });
    const rest = this.#parser?.end(cutShort) ?? '';
    return this.#give({ ...output, content: output.content + rest }, true);
  }

  #decode(token: number): string {
    const isShown = this.shows(token, this.inReasoning ? this.#formatMarkers : this.markers);
    return isShown ? this.#utf8.decode(this.#pieces.piece(token), { stream: true }) : '';
  }

  #skip(text: string): void {
    const content = this.#splitter?.skip(text) ?? text;
    if (!this.#parser?.openers.some((opener) => content.includes(opener))) return;
    throw new RequestError('invalid', 'A reply cannot be continued from inside a tool call.');
  }

  #split(text: string): Parts {
    return this.#splitter?.push(text) ?? { reasoning: '', content: text };
  }

  #parse(parts: Parts): Output {
    return { calls: [], ...parts, ...this.#parser?.push(parts.content) };
  }

  #give({ reasoning, content: answer, calls }: Output, isLast = false): Output {
    // The splitter may have held given text back until now.
    const given = answer.slice(0, Math.max(answer.length - this.#written, 0));
    let content = given === '' ? '' : this.#stops.end() + given;
    content += this.#stops.push(answer.slice(given.length));
    if (isLast || calls.length > 0) content += this.#stops.end();
    // A call that follows a stop string is no part of the reply.
    if (this.stopped && !isLast) this.#parser = undefined;
    const output = { reasoning, content, calls: this.stopped ? [] : calls };
    this.parts = appendParts(this.parts, piecesOf(output));
    return output;
  }
}

export function piecesOf({ content, reasoning, calls }: Output): Part[] {
  return [...textParts(content, reasoning), ...calls];
}
