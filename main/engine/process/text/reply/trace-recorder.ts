import { sequencesWithin } from '../../../../sampler/breakers.ts';
import type { SamplerConfig } from '../../../../sampler/types.ts';
import { collectTokens, RECORD_WORDS } from '../../../../sampler/trace-record.ts';
import { MOST_RECORDS, type Glossary, type ReplyTrace } from '../../../../../contract/reply-trace.ts';
import type { Vocabulary } from '../../formats/vocabulary.ts';
import type { ReplyText } from '../../formats/reply/reply-text.ts';

/** Gathers a reply's trace. It is told of a token once the text has been, and so never of one that is taken back. */
export class TraceRecorder {
  readonly #text: ReplyText;
  readonly #replayed: number;
  readonly #tokens: number[] = [];
  readonly #ends: number[] = [];
  readonly #records: (Uint32Array | undefined)[] = [];
  readonly #alternatives = new Set<number>();
  #wasReasoning: boolean;
  #reasoningTokens = 0;

  constructor(text: ReplyText, replayed: number) {
    this.#text = text;
    this.#replayed = replayed;
    this.#wasReasoning = text.inReasoning;
  }

  /** A token that was replayed or forced has no record. */
  add(token: number, record?: Uint32Array): void {
    const { whole, inReasoning } = this.#text;
    const count = this.#tokens.push(token);
    this.#ends.push(whole.reasoning.length + whole.content.length);
    if (this.#wasReasoning || inReasoning) this.#reasoningTokens = count;
    this.#wasReasoning = inReasoning;
    if (count <= this.#replayed || this.#records.length === MOST_RECORDS) return;
    this.#records.push(record);
    if (record) collectTokens(record, this.#alternatives);
  }

  /** `read` is the prompt as the model read it, which ends with the replayed tokens. */
  finish(read: Int32Array, vocabulary: Vocabulary, config: SamplerConfig): ReplyTrace {
    const records = new Uint32Array(this.#records.length * RECORD_WORDS);
    for (const [index, record] of this.#records.entries()) {
      if (record) records.set(record, index * RECORD_WORDS);
    }
    return {
      prompt: read.slice(0, read.length - this.#replayed),
      tokens: Int32Array.from(this.#tokens),
      ends: Int32Array.from(this.#ends),
      records,
      replayed: this.#replayed,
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
