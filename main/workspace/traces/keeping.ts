import type { Message } from '../../../contract/chats.ts';
import type { Log } from '../../activity/log.ts';
import type { Beginning } from '../chats/request.ts';
import type { GenerationRequest, GenerationResult, ModelChoice } from '../../inference/generation.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { readPreferences } from '../../store/tables/preferences.ts';
import { insertLoss, insertTrace, type StoredTrace } from '../../store/tables/traces.ts';
import { messageOf } from '../../support/errors.ts';

/** For all traces together, in bytes. Past it the oldest go. */
export const TRACE_BUDGET = 250_000_000;

/** What a reply goes on from: text, then some of another reply's tokens. */
export type Lineage = Pick<StoredTrace, 'lead' | 'baseId'> & Pick<GenerationRequest, 'inheritedTokens'>;

export function isTracing(database: Database): boolean {
  return readPreferences(database).traces ?? true;
}

/** Stores a finished reply's trace, or why it has none. A reply is worth more than its trace, so this never throws. */
export function keepTrace(
  { database, log }: { database: Database; log: Log },
  { id, settings }: Message,
  model: ModelChoice,
  { trace, stopString, canvas, finishReason }: GenerationResult,
  { content, reasoning, lineage }: Beginning = { content: '', reasoning: '' },
): void {
  const { lead, baseId } = lineage ?? { lead: { content, reasoning }, baseId: null };
  try {
    if (trace) {
      const cut = stopString !== undefined;
      insertTrace(database, id, { ...trace, settings: settings ?? {}, lead, baseId, cut }, TRACE_BUDGET);
    } else if (model.kind === 'remote') {
      insertLoss(database, id, 'remote');
    } else if (!canvas && (finishReason !== 'cancelled' || !isTracing(database))) {
      insertLoss(database, id, 'off');
    }
  } catch (error) {
    log.warn(`A reply's trace was not saved: ${messageOf(error)}`);
  }
}
