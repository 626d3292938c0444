import { isUnderWay, type Transfer } from '../../../contract/transfers.ts';
import { messageOf } from '../../support/errors.ts';
import { Live } from '../../support/live.ts';
import { DownloadRecords } from './download-records.ts';
import type { ModelLibrary } from './library.ts';
import { TransferJob } from './transfer-job.ts';

/** Progress is published by the clock and not by the chunk, so that a stalled download shows as stalled. */
const UPDATE_INTERVAL_MS = 250;
/** The saved progress is only shown after a restart. A download resumes from the bytes in its files. */
const SAVE_INTERVAL_MS = 5000;

/** Models being added in the background. Downloads take turns and outlast the process; an import starts at once. */
export class Transfers {
  /** Oldest first, which is the order of the queue. */
  readonly list = new Live<Transfer[]>([]);
  readonly #library: ModelLibrary;
  readonly #records: DownloadRecords;
  #jobs: TransferJob[] = [];
  /** A job that has been stopped stays here until it has let go of its files. */
  readonly #runs = new Map<TransferJob, Promise<void>>();
  #timer: NodeJS.Timeout | undefined;

  constructor(library: ModelLibrary) {
    this.#library = library;
    this.#records = new DownloadRecords(library.folder);
  }

  /** The list, for a window. Only a window takes over unfinished downloads: a command must not start one. */
  watch(signal?: AbortSignal): AsyncGenerator<Transfer[], void> {
    for (const record of this.#records.adopt()) {
      if (this.#jobs.some(({ reference }) => reference === record.reference)) continue;
      const job = new TransferJob(record);
      if (isUnderWay(job.transfer)) job.update({ phase: 'queued' });
      this.#jobs.push(job);
    }
    this.#advance();
    return this.list.watch(signal);
  }

  /** Returns the transfer's id. A second request for a reference joins its running transfer, or replaces its stopped one. */
  start(reference: string | null): string {
    const earlier = this.#jobs.find((job) => job.reference === reference);
    if (earlier && isUnderWay(earlier.transfer)) return earlier.transfer.id;
    const job = TransferJob.for(reference, earlier);
    this.#jobs = [...this.#jobs.filter((other) => other !== earlier), job];
    this.#save(job);
    this.#advance();
    return job.transfer.id;
  }

  /** Stops a download where it is, and gives its turn to the next. */
  pause(id: string): void {
    const job = this.#find(id);
    if (!job || !isUnderWay(job.transfer)) return;
    job.stop();
    job.update({ phase: 'paused' });
    this.#save(job);
    this.#advance();
  }

  /** Puts one that is paused, or has failed, back in the queue. */
  resume(id: string): void {
    const job = this.#find(id);
    if (job?.transfer.phase !== 'paused' && job?.transfer.phase !== 'failed') return;
    job.update({ phase: 'queued', error: null, notes: [] });
    this.#save(job);
    this.#advance();
  }

  /** Stops the transfer if it runs, keeping what it has downloaded, and takes it off the list. */
  dismiss(id: string): void {
    const job = this.#find(id);
    if (!job) return;
    job.stop();
    this.#jobs = this.#jobs.filter((other) => other !== job);
    this.#records.forget(job.reference);
    this.#advance();
  }

  /** Dismisses it, and deletes what it has downloaded unless another download has a use for that. */
  async cancel(id: string): Promise<void> {
    const job = this.#find(id);
    if (!job) return;
    this.dismiss(id);
    await this.#runs.get(job);
    const { discardStaging } = await import('../hub/staging.ts');
    for (const staging of job.stagings) {
      const isShared = this.#jobs.some(
        (other) => other.transfer.phase !== 'done' && other.stagings.includes(staging),
      );
      if (!isShared) await discardStaging(this.#library.folder, staging);
    }
  }

  /** Stops every transfer, and resolves once they have let go of their files. Downloads go on at the next start. */
  async close(): Promise<void> {
    for (const job of this.#runs.keys()) this.#save(job);
    for (const job of this.#jobs.splice(0)) job.stop();
    this.#advance();
    await Promise.all(this.#runs.values());
    this.#records.close();
  }

  #find(id: string): TransferJob | undefined {
    return this.#jobs.find(({ transfer }) => transfer.id === id);
  }

  #advance(): void {
    for (const job of this.#jobs) {
      if (job.transfer.phase === 'queued' && this.#hasTurn(job)) this.#runs.set(job, this.#run(job));
    }
    this.#publish();
  }

  /** A download of the same model as the running one, under another spelling, skips the queue and waits for its files. */
  #hasTurn(job: TransferJob): boolean {
    if (!job.transfer.download) return !this.#runs.has(job);
    return [...this.#runs.keys()].every(
      (other) => !other.transfer.download || (other.subject === job.subject && !other.stopped),
    );
  }

  async #run(job: TransferJob): Promise<void> {
    const save = (): void => this.#save(job);
    const saving = setInterval(save, SAVE_INTERVAL_MS);
    await job.run(this.#library, save);
    clearInterval(saving);
    this.#runs.delete(job);
    save();
    this.#advance();
  }

  #save(job: TransferJob): void {
    const { download, phase, notes } = job.transfer;
    if (!download || !this.#jobs.includes(job)) return;
    try {
      if (phase === 'done') this.#records.forget(job.reference);
      else this.#records.save(job);
    } catch (error) {
      const note = `This download may not be remembered after a restart (${messageOf(error)}).`;
      job.update({ notes: [...new Set([...notes, note])] });
    }
  }

  #publish(): void {
    clearTimeout(this.#timer);
    this.#timer = this.#runs.size > 0 ? setTimeout(() => this.#publish(), UPDATE_INTERVAL_MS) : undefined;
    this.list.set(this.#jobs.map((job) => job.measure()));
  }
}
