import { isUtf8 } from 'node:buffer';
import { formatCount } from '../../../contract/format.ts';
import type { Absence, Overview, Step, Verdict } from '../../../contract/traces.ts';
import { MOST_RECORDS } from '../../../contract/reply-trace.ts';
import { StepRecord, type Entry } from '../../sampler/trace-record.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readTrace, type Loss, type StoredTrace } from '../../store/tables/traces.ts';

const FORCED = 'The thinking budget wrote this token, so there was no draw.';
const TOO_LATE = `Only the first ${formatCount(MOST_RECORDS, 'token')} that a reply writes are traced.`;
const INHERITED = 'This token comes from an earlier version of the reply, whose trace is gone.';

/** A record, and the trace of the reply that drew from it. */
export interface Source {
  trace: Trace;
  record: StepRecord;
}

export function verdictOf({ fate, chance }: Entry): Verdict {
  return { fate, chance: Number.isNaN(chance) ? null : chance };
}

/** A stored trace, opened. A branch holds no records for the tokens that it shares, and finds them in its base. */
export class Trace {
  readonly stored: StoredTrace;
  readonly #base: Trace | undefined;
  readonly #pieces: Map<number, string>;

  private constructor(stored: StoredTrace, base: Trace | undefined) {
    this.stored = stored;
    this.#base = base;
    this.#pieces = new Map(stored.glossary.pieces);
  }

  static open(database: Database, messageId: string, seen = new Set<string>()): Trace | Loss | undefined {
    // Only damage could link traces in a loop.
    const stored = seen.has(messageId) ? undefined : readTrace(database, messageId);
    if (typeof stored !== 'object') return stored;
    const base =
      stored.baseId === null ? undefined : Trace.open(database, stored.baseId, seen.add(messageId));
    return new Trace(stored, base instanceof Trace ? base : undefined);
  }

  piece(token: number): Buffer {
    return Buffer.from(this.#pieces.get(token) ?? '', 'latin1');
  }

  source(index: number): Source | Absence {
    const { tokens, replayed: inherited, records } = this.stored;
    if (index >= tokens.length)
      throw new Error(`This reply has only ${formatCount(tokens.length, 'token')}.`);
    if (index < inherited) return this.#base?.source(index) ?? { absence: INHERITED };
    const record = StepRecord.at(records, index - inherited);
    return record
      ? { trace: this, record }
      : { absence: index - inherited < MOST_RECORDS ? FORCED : TOO_LATE };
  }

  overview(): Overview {
    const { lead, reasoningTokens, glossary } = this.stored;
    const tokens = [...this.stored.tokens];
    const steps = tokens.map((token, index) => {
      const source = this.source(index);
      if ('absence' in source) return undefined;
      const { record } = source;
      const picked = record.drawn.token !== token;
      const entry = picked ? record.listed.find((listed) => listed.token === token) : record.drawn;
      return { picked, entropy: record.entropy, probability: entry && record.probability(entry) };
    });
    const controls = new Set(glossary.controlTokens);
    return {
      lead,
      reasoningTokens,
      texts: textsOf(tokens.map((token) => this.piece(token))),
      probabilities: steps.map((step) => step?.probability ?? null),
      entropies: steps.map((step) => step?.entropy ?? null),
      controls: tokens.flatMap((token, index) => (controls.has(token) ? [index] : [])),
      picks: steps.flatMap((step, index) => (step?.picked ? [index] : [])),
    };
  }

  step(index: number): Step | Absence {
    const source = this.source(index);
    if ('absence' in source) return source;
    const { trace, record } = source;
    const token = this.stored.tokens[index] ?? record.drawn.token;
    const alternatives = record.known.map((entry) => ({
      ...verdictOf(entry),
      token: entry.token,
      text: spell(trace.piece(entry.token)),
      probability: record.probability(entry),
    }));
    return {
      token,
      picked: token !== record.drawn.token,
      entropy: record.entropy,
      alternatives,
      tail: { count: trace.stored.glossary.size - alternatives.length, probability: record.tailMass },
    };
  }
}

const LONGEST_CHARACTER = 4;

/** Bytes as text. Those that make no whole character are spelt in hexadecimal, as ‹F0 9F›. */
export function spell(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  let loose: string[] = [];
  const fenced = (): string => (loose.length > 0 ? `‹${loose.join(' ')}›` : '');
  for (let at = 0; at < bytes.length;) {
    const starts = Array.from({ length: LONGEST_CHARACTER }, (_, more) => bytes.subarray(at, at + 1 + more));
    const character = starts.find((start) => isUtf8(start));
    if (character) {
      text += fenced() + character.toString();
      loose = [];
    } else {
      loose.push(bytes.toString('hex', at, at + 1).toUpperCase());
    }
    at += character?.length ?? 1;
  }
  return text + fenced();
}

/** The text of each piece, in which a character goes with the piece that ends it. */
function textsOf(pieces: Buffer[]): string[] {
  const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  return pieces.map((piece, index) => utf8.decode(piece, { stream: index < pieces.length - 1 }));
}
