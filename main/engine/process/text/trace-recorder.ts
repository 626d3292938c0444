import { sequencesWithin } from '../../../sampler/breakers.ts';
import type { SamplerConfig } from '../../../sampler/types.ts';
import { collectTokens, RECORD_WORDS } from '../../../sampler/trace-record.ts';
import { MOST_RECORDS, type Glossary, type ReplyTrace } from '../../../../contract/reply-trace.ts';
import type { Vocabulary } from '../formats/vocabulary.ts';
import type { ReplyText } from '../formats/reply/reply-text.ts';

/** Gathers a reply's trace. Each token is added just after the reply's text has taken it. */
export class TraceRecorder {
  #text: ReplyText;
  readonly #tokens: number[] = [];
  readonly #ends: number[] = [];
  readonly #records: (Uint32Array | undefined)[] = [];
  readonly #alternatives = new Set<number>();
  #inherited = 0;
  #wasReasoning: boolean;
  #reasoningTokens = 0;

  constructor(text: ReplyText) {
    this.#text = text;
    this.#wasReasoning = text.inReasoning;
  }

  /** Inherited tokens come before all others, and take no place among the records. */
  inherit(token: number): void {
    this.#inherited++;
    this.add(token);
  }

  /** A token that was not drawn has no record. */
  add(token: number, record?: Uint32Array): void {
    const { length, inReasoning } = this.#text;
    const count = this.#tokens.push(token);
    this.#ends.push(length);
    if (this.#wasReasoning || inReasoning) this.#reasoningTokens = count;
    this.#wasReasoning = inReasoning;
    if (count <= this.#inherited || this.#records.length === MOST_RECORDS) return;
    this.#records.push(record);
    if (record) collectTokens(record, this.#alternatives);
  }

  /** Keeps the first `drawn` tokens after the inherited ones. `text` is the reply as it stands there. */
  rewind(drawn: number, text: ReplyText): void {
    const count = this.#inherited + drawn;
    this.#tokens.length = this.#ends.length = count;
    this.#records.splice(drawn);
    this.#reasoningTokens = Math.min(this.#reasoningTokens, count);
    this.#text = text;
    this.#wasReasoning = text.inReasoning;
  }

  /** `read` is the prompt as the model read it, which ends with the inherited tokens. */
  finish(read: Int32Array, vocabulary: Vocabulary, config: SamplerConfig): ReplyTrace {
    const records = new Uint32Array(this.#records.length * RECORD_WORDS);
    for (const [index, record] of this.#records.entries()) {
      if (record) records.set(record, index * RECORD_WORDS);
    }
    return {
      prompt: read.slice(0, read.length - this.#inherited),
      tokens: Int32Array.from(this.#tokens),
      ends: Int32Array.from(this.#ends),
      records,
      replayed: this.#inherited,
      reasoningTokens: this.#reasoningTokens,
      glossary: this.#glossary(new Set([...read, ...this.#tokens]), vocabulary, config),
    };
  }

  #glossary(history: Set<number>, vocabulary: Vocabulary, { stages, breakers }: SamplerConfig): Glossary {
    const named = [...history.union(this.#alternatives)];
    return {
      size: vocabulary.size,
      endTokens: [...vocabulary.endTokens],
      suppressedTokens: [...vocabulary.suppressedTokens],
      controlTokens: named.filter((token) => vocabulary.isControl(token)),
      pieces: named.map((token) => [token, Buffer.from(vocabulary.piece(token)).toString('latin1')]),
      breakers: stages.includes('dry') ? sequencesWithin(breakers, (token) => history.has(token)) : null,
    };
  }
}
