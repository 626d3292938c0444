import { appendParts, textParts, type Part } from '../../../../../contract/parts.ts';
import type { JsonSchema, Tool } from '../../../../inference/generation.ts';
import { RequestError } from '../../../../inference/request-error.ts';
import { parseExact } from '../../../../support/exact-json.ts';
import { ReasoningSplitter, type ReasoningMarkers, type Sections } from '../reasoning.ts';
import type { SchemaDocument } from '../schema/document.ts';
import { CallParser, parametersOf } from '../tools/call-parser.ts';
import { HERMES, SYNTAXES } from '../tools/syntaxes.ts';
import { StopStrings } from './stop-strings.ts';

export interface Pieces {
  piece(token: number): Uint8Array;
  isControl(token: number): boolean;
}

/** Where a prompt leaves the reply. It is plain data, since a preparing thread sends it to the text thread. */
export interface ReplyStart {
  /** Null where the whole reply is content. */
  markers: ReasoningMarkers | null;
  /** The end of the prompt, before the reply's prefix. */
  promptEnd: string;
  /** The part of the reply that the prompt already holds. */
  prefix: Uint8Array;
  /** The title of the call syntax, and the tools that may be called. */
  calls?: { syntax: string; tools: Tool<JsonSchema>[] };
  /** Whether the answer is held to a format, which a stop string would leave unfinished. */
  formatted?: boolean;
}

export const PLAIN_START: ReplyStart = { markers: null, promptEnd: '', prefix: new Uint8Array() };

/**
 * Turns a reply's tokens into parts. Bytes become whole characters, reasoning and tool calls are split from the
 * answer, and stop strings come last, so that they see only the free text that the model wrote.
 */
export class ReplyText {
  /** The reply so far. */
  parts: Part[] = [];
  /** How many characters of reasoning and text `parts` holds. */
  length = 0;
  /** The markers of reasoning and of calls. */
  readonly #formatMarkers: string[];
  readonly #markersAndStops: string[];
  readonly #pieces: Pieces;
  readonly #origin: [stops: readonly string[], start: ReplyStart];
  readonly #utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  readonly #stops: StopStrings;
  readonly #splitter: ReasoningSplitter | undefined;
  #parser: CallParser | undefined;
  /** How many characters the model has written since the last token that it was given. */
  #written = 0;

  constructor(pieces: Pieces, stops: readonly string[], start: ReplyStart) {
    const { markers, promptEnd, prefix, calls, formatted } = start;
    const usedStops = formatted ? [] : stops;
    this.#pieces = pieces;
    this.#origin = [stops, start];
    this.#stops = new StopStrings(usedStops);
    this.#splitter = markers ? new ReasoningSplitter(markers, promptEnd) : undefined;
    this.#parser = calls && callParserFor(calls);
    const own = [markers?.open, markers?.close, markers?.direct].filter((marker) => marker !== undefined);
    this.#formatMarkers = [...own, ...(this.#parser?.markers ?? [])];
    this.#markersAndStops = [...usedStops, ...this.#formatMarkers];
    if (prefix.length > 0) this.#skip(this.#utf8.decode(prefix, { stream: true }));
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

  /** The same reply, before its first token. */
  anew(): ReplyText {
    return new ReplyText(this.#pieces, ...this.#origin);
  }

  /** Whether a token adds to the text. A control token does so only if a marker or a stop string spells it. */
  shows(token: number, markers = this.#markersAndStops): boolean {
    if (!this.#pieces.isControl(token)) return true;
    const spelling = Buffer.from(this.#pieces.piece(token)).toString();
    return markers.some((marker) => marker.includes(spelling));
  }

  /** The pieces of parts that a token of the model's adds to the reply. */
  push(token: number): Part[] {
    const text = this.#decode(token);
    this.#written += text.length;
    return this.#append(this.#split(text));
  }

  /** The same for a token that the request gave, which no stop string can cut. */
  pushGiven(token: number): Part[] {
    this.#written = 0;
    return this.#append(this.#split(this.#decode(token)));
  }

  /** Forgets an unfinished character, when the next token is known to begin a new one. */
  dropHalfCharacter(): void {
    this.#utf8.decode();
  }

  /**
   * The text that was held back. Half a character is dropped, as it would only show as U+FFFD. So is half a marker,
   * if the reply was cut short.
   */
  end(cutShort = false): Part[] {
    return this.#append(this.#splitter?.end(cutShort) ?? { reasoning: '', content: '' }, { cutShort });
  }

  #decode(token: number): string {
    const isShown = this.shows(token, this.inReasoning ? this.#formatMarkers : this.#markersAndStops);
    return isShown ? this.#utf8.decode(this.#pieces.piece(token), { stream: true }) : '';
  }

  #skip(text: string): void {
    const content = this.#splitter?.skip(text) ?? text;
    if (!this.#parser?.openers.some((opener) => content.includes(opener))) return;
    throw new RequestError('invalid', 'A reply cannot be continued from inside a tool call.');
  }

  #split(text: string): Sections {
    return this.#splitter?.push(text) ?? { reasoning: '', content: text };
  }

  /** Takes calls out of the content, cuts the rest at a stop string, and appends what remains to `parts`. */
  #append({ reasoning, content }: Sections, ending?: { cutShort: boolean }): Part[] {
    const parsed = this.#parser?.push(content) ?? { content, calls: [] };
    const answer = ending ? parsed.content + (this.#parser?.end(ending.cutShort) ?? '') : parsed.content;
    // The splitter may have held given text back until now.
    const given = answer.slice(0, Math.max(answer.length - this.#written, 0));
    let text = given === '' ? '' : this.#stops.end() + given;
    text += this.#stops.push(answer.slice(given.length));
    if (ending || parsed.calls.length > 0) text += this.#stops.end();
    // A call that follows a stop string is no part of the reply.
    if (this.stopped && !ending) this.#parser = undefined;
    const pieces = [...textParts(text, reasoning), ...(this.stopped ? [] : parsed.calls)];
    this.parts = appendParts(this.parts, pieces);
    this.length += reasoning.length + text.length;
    return pieces;
  }
}

/** A tool's schema is read only if the model calls that tool. */
function callParserFor({ syntax, tools }: NonNullable<ReplyStart['calls']>): CallParser {
  const callable = tools.map(({ name, parameters }) => ({
    name,
    get parameters(): SchemaDocument {
      return parametersOf({ name, parameters: parseExact(parameters) });
    },
  }));
  return new CallParser(SYNTAXES.find(({ title }) => title === syntax) ?? HERMES, callable);
}
