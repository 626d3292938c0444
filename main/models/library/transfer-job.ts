import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import type { Transfer } from '../../../contract/transfers.ts';
import { now } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { unquote } from '../../support/paths.ts';
import { SpeedMeter } from '../progress.ts';
import { formatHubReference, parseHubReference, type HubReference } from '../reference.ts';
import type { DownloadRecord } from './download-records.ts';
import type { ModelLibrary } from './library.ts';

/** A malformed reference gives null here, and its transfer later fails with the cause. */
function hubReferenceIn(reference: string | null): HubReference | null {
  try {
    return reference === null ? null : parseHubReference(unquote(reference));
  } catch {
    return null;
  }
}

/** One transfer, which may run several times: each pause or failure ends a run. */
export class TransferJob implements DownloadRecord {
  readonly reference: string | null;
  readonly askedAt: number;
  readonly stagings: string[];
  /** The same for every spelling of one download. */
  readonly subject: string;
  transfer: Transfer;
  #controller = new AbortController();
  #pace = new SpeedMeter();

  constructor({ reference, askedAt, stagings, transfer }: DownloadRecord) {
    const source = hubReferenceIn(reference);
    this.reference = reference;
    this.askedAt = askedAt;
    this.stagings = stagings;
    this.subject = source ? formatHubReference(source).toLowerCase() : '';
    this.transfer = transfer;
  }

  /** The new job carries on from where `earlier`, a job for the same reference, stopped. */
  static for(reference: string | null, earlier?: TransferJob): TransferJob {
    const source = hubReferenceIn(reference);
    const stopped = earlier?.transfer.phase === 'done' ? undefined : earlier;
    const transfer: Transfer = {
      id: randomUUID(),
      title: reference === null ? 'Starter model' : basename(source?.repo ?? unquote(reference)),
      reference: reference ?? undefined,
      selector: source?.selector ?? undefined,
      download: reference === null || source !== null,
      phase: 'queued',
      completed: stopped?.transfer.completed ?? 0,
      total: stopped?.transfer.total ?? 0,
      notes: [],
      error: null,
      model: null,
    };
    return new TransferJob({ reference, askedAt: now(), stagings: stopped?.stagings ?? [], transfer });
  }

  get stopped(): boolean {
    return this.#controller.signal.aborted;
  }

  update(change: Partial<Transfer>): void {
    this.transfer = { ...this.transfer, ...change };
  }

  /** Ends the run, which then changes the transfer no more. */
  stop(): void {
    this.#controller.abort();
  }

  /** The transfer as it stands at this moment. */
  measure(): Transfer {
    const { phase, completed } = this.transfer;
    if (phase === 'downloading') return { ...this.transfer, bytesPerSecond: this.#pace.measure(completed) };
    this.#pace = new SpeedMeter();
    return this.transfer;
  }

  /** Never rejects: a failure is the transfer's last phase. */
  async run(library: ModelLibrary, onStaged: () => void): Promise<void> {
    const { signal } = (this.#controller = new AbortController());
    const report = (change: Partial<Transfer>): void => {
      if (!signal.aborted) this.update(change);
    };
    report({ phase: 'resolving' });
    try {
      const { name } = await library.pull(this.reference, {
        signal,
        // Until the hub has answered, how far an earlier run came is the best that is known.
        onProgress: (progress) => {
          const { completed, total } = progress.phase === 'resolving' ? this.transfer : progress;
          report({ ...progress, completed, total });
        },
        onStaged: (staging) => {
          if (!this.stagings.includes(staging)) this.stagings.push(staging);
          onStaged();
        },
      });
      report({ phase: 'done', model: name });
    } catch (error) {
      report({ phase: 'failed', error: messageOf(error) });
    }
  }
}
