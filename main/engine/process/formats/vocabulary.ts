import { randomUUID } from 'node:crypto';
import type { SamplerVocabulary } from '../../../sampler/types.ts';
import { loadAddon } from '../addon/addon.ts';
import type { NativeTokenizer, VocabularyTables } from '../addon/llama.ts';
import { marksControl } from './constraint.ts';
import { tokenizeInPieces } from './long-text.ts';

/** Bits of llama.cpp's `llama_token_attr`. */
const STRIPS_LEFT = 1 << 7;
const STRIPS_RIGHT = 1 << 8;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

export interface ControlToken {
  token: number;
  /** Whether white space before it, and after it, is dropped. */
  stripsLeft: boolean;
  stripsRight: boolean;
}

/** A model's tokens and chat template. It loads no weights, so it shares nothing with the decode thread. */
export class Vocabulary implements SamplerVocabulary {
  readonly key: string;
  readonly size: number;
  readonly endTokens: readonly number[];
  readonly suppressedTokens: readonly number[];
  /** The token that every prompt starts with, if the model wants one. */
  readonly requiredBos: number | null;
  /** The tokens that mark the start and the end of a text. Each stands in for the other where that is missing. */
  readonly opening: number;
  readonly closing: number;
  readonly bosText: string;
  readonly eosText: string;
  readonly chatTemplate: string | null;
  /** The control tokens, by their spelling. */
  readonly controlTokens = new Map<string, ControlToken>();
  readonly formatBuiltIn = loadAddon().formatBuiltIn.bind(loadAddon());
  readonly #tokenizer: NativeTokenizer;
  readonly #tables: VocabularyTables;

  /** With the `key` of a vocabulary that another thread holds, the two share their memory. */
  constructor(path: string, key: string = randomUUID()) {
    this.key = key;
    this.#tokenizer = new (loadAddon().Tokenizer)(path, key);
    this.#tables = this.#tokenizer.tables();
    const { attributes, endTokens, bos, eos, addsBos } = this.#tables;
    this.size = attributes.length;
    this.endTokens = [...endTokens];
    this.suppressedTokens = [...this.#tables.suppressedTokens].filter(
      (token) => token >= 0 && token < this.size,
    );
    this.requiredBos = addsBos && bos >= 0 ? bos : null;
    this.opening = bos >= 0 ? bos : eos;
    this.closing = eos >= 0 ? eos : bos;
    this.bosText = bos >= 0 ? this.spell([bos]) : '';
    this.eosText = eos >= 0 ? this.spell([eos]) : '';
    this.chatTemplate = this.#tokenizer.chatTemplate();
    attributes.forEach((bits, token) => {
      const spelling = this.isControl(token) ? this.spell([token]) : '';
      if (spelling === '') return;
      const strips = { stripsLeft: (bits & STRIPS_LEFT) !== 0, stripsRight: (bits & STRIPS_RIGHT) !== 0 };
      this.controlTokens.set(spelling, { token, ...strips });
    });
  }

  tables(): VocabularyTables {
    return this.#tables;
  }

  /** Adds no BOS, and takes a control token's spelling as text. It may stop once it has more than `most` tokens. */
  tokenize(text: string, most?: number): Int32Array {
    return tokenizeInPieces(text, (piece) => this.#tokenizer.tokenize(piece), most);
  }

  /** A token's bytes, which may be part of a character. */
  piece(token: number): Uint8Array {
    const { bytes, offsets } = this.#tables;
    const [start, end] = [offsets[token], offsets[token + 1]];
    if (start === undefined || end === undefined) throw new RangeError(`The model has no token ${token}.`);
    return bytes.subarray(start, end);
  }

  /** Tokens as text, control tokens spelt out. */
  spell(tokens: Iterable<number>): string {
    return utf8.decode(this.bytesOf(tokens));
  }

  bytesOf(tokens: Iterable<number>): Uint8Array {
    return Buffer.concat(Array.from(tokens, (token) => this.piece(token)));
  }

  hasToken(spelling: string): boolean {
    return this.controlTokens.has(spelling) || this.tokenize(spelling).length === 1;
  }

  isControl(token: number): boolean {
    return marksControl(this.#tables.attributes[token] ?? 0);
  }
}
