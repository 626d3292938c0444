import { z } from 'zod';
import { settingsPatchSchema, type SettingsPatch } from '../../../contract/settings.ts';
import { glossarySchema, type ReplyTrace } from '../../../contract/reply-trace.ts';
import { inTransaction, type Database } from '../sqlite/database.ts';
import { eraseBy } from './erasure.ts';
import { jsonText } from '../sqlite/json.ts';

/** Why a reply has no trace. */
const LOSSES = ['off', 'remote', 'evicted', 'erased', 'damaged'] as const;
export type Loss = (typeof LOSSES)[number];

export interface StoredTrace extends ReplyTrace {
  settings: SettingsPatch;
  /** The text that the reply was given to go on from. */
  lead: { content: string; reasoning: string };
  /** The reply whose trace has the records of the inherited tokens. */
  baseId: string | null;
  /** Whether a stop string ended it, so that its last tokens spell more than its text. */
  cut: boolean;
}

const factsSchema = z.object({
  replayed: z.number(),
  reasoningTokens: z.number(),
  glossary: glossarySchema,
  settings: settingsPatchSchema,
  lead: z.object({ content: z.string(), reasoning: z.string() }),
  baseId: z.string().nullable(),
  cut: z.boolean(),
});

/** A copy, since a Buffer need not be aligned. */
const words = z
  .instanceof(Uint8Array)
  .refine(({ length }) => length % 4 === 0)
  .transform((bytes) => new Uint8Array(bytes).buffer);
const integers = words.transform((buffer) => new Int32Array(buffer));

const rowSchema = z.union([
  z.object({ loss: z.enum(LOSSES) }).transform(({ loss }) => loss),
  z
    .object({
      facts: jsonText.pipe(factsSchema),
      prompt: integers,
      tokens: integers,
      ends: integers,
      records: words.transform((buffer) => new Uint32Array(buffer)),
    })
    .transform(({ facts, ...arrays }): StoredTrace => ({ ...facts, ...arrays })),
]);

const EMPTY = 'bytes = 0, facts = NULL, prompt = NULL, tokens = NULL, ends = NULL, records = NULL';

/** Stores a trace, and drops the oldest others until all fit the budget. */
export function insertTrace(database: Database, messageId: string, trace: StoredTrace, budget: number): void {
  const { prompt, tokens, ends, records, ...facts } = trace;
  const blobs = [prompt, tokens, ends, records].map(({ buffer, byteOffset, byteLength }) =>
    Buffer.from(buffer, byteOffset, byteLength),
  );
  const text = JSON.stringify(facts);
  const bytes = blobs.reduce((sum, { length }) => sum + length, Buffer.byteLength(text));
  inTransaction(database, () => {
    // The trace of a stopped reply comes late, and its chat may have been erased by then.
    if (!database.prepare('SELECT 1 FROM messages WHERE id = ?').get(messageId)) return;
    const excess = traceBytes(database) + bytes - budget;
    if (excess > 0) {
      database
        .prepare(
          `UPDATE traces SET loss = 'evicted', ${EMPTY} WHERE id IN (
             SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS older FROM traces WHERE bytes > 0)
             WHERE older < ?)`,
        )
        .run(excess);
    }
    database
      .prepare(
        'INSERT INTO traces (message_id, bytes, facts, prompt, tokens, ends, records) VALUES (?, ?, ?, ?, ?, ?, ?)',
      )
      .run(messageId, bytes, text, ...blobs);
  });
}

export function insertLoss(database: Database, messageId: string, loss: Loss): void {
  database.prepare('INSERT INTO traces (message_id, bytes, loss) VALUES (?, 0, ?)').run(messageId, loss);
}

/** Undefined if nothing is known of the reply's trace. */
export function readTrace(database: Database, messageId: string): StoredTrace | Loss | undefined {
  const row = database.prepare('SELECT * FROM traces WHERE message_id = ?').get(messageId);
  return row === undefined ? undefined : (rowSchema.safeParse(row).data ?? 'damaged');
}

export function traceBytes(database: Database): number {
  return database.prepare<[], number>('SELECT total(bytes) FROM traces WHERE bytes > 0').pluck().get() ?? 0;
}

export function eraseTraces(database: Database): void {
  const blank = database.prepare<[], unknown[]>(
    `UPDATE traces SET loss = 'erased', ${EMPTY} WHERE bytes > 0 RETURNING id`,
  );
  eraseBy(database, 'traces', () => blank.raw().all());
}
