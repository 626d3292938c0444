import { createHash } from 'node:crypto';
import type { Outcome } from '../../../../../contract/activity.ts';
import { versionOf } from '../../../../gguf/on-disk.ts';
import { partsOf } from '../../../../gguf/split.ts';
import { messageOf } from '../../../../support/errors.ts';
import { LLAMA_RELEASE } from '../../../../gguf/support.ts';
import { VERSION } from '../../../../support/installation.ts';
import { Tally, warning } from '../../../../support/outcomes.ts';
import { ownerOf } from '../../../protocol/prompt-files.ts';
import { inSameScope, isFromApi, type Provenance } from '../../jobs/queue.ts';
import type { AutoregressiveSetup } from '../../jobs/setup.ts';
import type { Snapshot } from '../../jobs/snapshot.ts';
import { overlap, sharedCells, spansOf, type Spans } from '../../jobs/spans.ts';
import type { Header, Summary } from './file.ts';
import { CacheFolder, type Warn } from './folder.ts';

/** A file is read whole, which does not pay for less than this share of it. */
const LEAST_SHARE = 1 / 16;

/** A saved state carries no version, and its layout changes between releases of llama.cpp. */
function fingerprintOf(
  { path, weights, context, speculation }: AutoregressiveSetup,
  optionsKey: string,
): string {
  const others = [...(context.adapters ?? []), speculation?.drafter].flatMap((other) => other?.path ?? []);
  const files = [...partsOf(path), ...others];
  const facts = [VERSION, LLAMA_RELEASE, files, versionOf(files), weights.gpuLayers > 0, optionsKey];
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex');
}

/** One model's prompts and encoded pictures on disk. Nothing here throws: what goes wrong becomes an outcome. */
export class PromptCache {
  readonly #folder: CacheFolder;
  readonly #contextLength: number;
  readonly #keepsApi: boolean;
  readonly #model: Header['model'];
  readonly #outcomes = new Tally();
  readonly #opened: Promise<unknown>;
  /** The snapshots that wait to be written, in order, each with a promise of its write's end. */
  readonly #unwritten = new Map<Snapshot, Promise<void>>();

  constructor(
    setup: AutoregressiveSetup,
    { folder, capBytes, keepsApi, key }: NonNullable<AutoregressiveSetup['cache']>,
  ) {
    this.#contextLength = setup.context.length;
    this.#keepsApi = keepsApi ?? false;
    this.#model = { path: setup.path, fingerprint: fingerprintOf(setup, key), capBytes };
    this.#folder = new CacheFolder(folder, this.#model, this.warn);
    this.#opened = this.#attempt(async () => {
      await this.#folder.sweep();
      for (const [name, { header }] of this.#folder.files) {
        if (!keepsApi && isFromApi(header) && header.model.path === setup.path)
          await this.#folder.remove(name);
      }
    });
  }

  /** Settles when the writes that have been asked for are done. */
  get settled(): Promise<unknown> {
    return [...this.#unwritten.values()].at(-1) ?? this.#opened;
  }

  readonly warn: Warn = (kind, message) => {
    this.#outcomes.add(warning(`prompt.cache.${kind}`, message));
  };

  /** What has gone wrong since the last call. */
  takeOutcomes(): Outcome[] {
    const outcomes = [...this.#outcomes.lines.values()];
    this.#outcomes.lines.clear();
    return outcomes;
  }

  /** The snapshot in the request's scope that holds the most of a prompt, if that is at least `least` tokens. */
  async read(prompt: Spans, least: number, request: Provenance = {}): Promise<Snapshot | null> {
    const gain = (held: Spans, checkpoints: { length: number }[] | null): number => {
      const { tokens } = held;
      const { reach } = overlap(held, checkpoints, prompt);
      const pays = reach >= least && reach >= tokens.length * LEAST_SHARE;
      return pays && tokens.length < this.#contextLength ? reach : 0;
    };
    await this.#opened;
    for (const [snapshot, written] of [...this.#unwritten]) {
      if (inSameScope(snapshot, request) && gain(snapshot, snapshot.checkpoints) > 0) await written;
    }
    const [best] = this.#scopeOf(request)
      .map(([name, summary]) => ({ name, tokens: gain(summary, summary.header.checkpoints) }))
      .sort((first, second) => second.tokens - first.tokens);
    return best?.tokens ? this.#attempt(() => this.#folder.read(best.name)) : null;
  }

  async readPicture(key: string, request: Provenance): Promise<Float32Array<ArrayBuffer> | null> {
    await this.#opened;
    // One chat's copy may have been erased since the last sweep.
    for (const [name] of this.#scopeOf(request, key)) {
      const snapshot = await this.#attempt(() => this.#folder.read(name));
      if (snapshot) return new Float32Array(snapshot.state.buffer);
    }
    return null;
  }

  /** Each chat that shows a picture has a file of its own, which goes when the chat does. */
  async writePicture(key: string, rows: Float32Array<ArrayBuffer>, request: Provenance): Promise<void> {
    const { origin, owner, ephemeral } = request;
    if (ephemeral || (isFromApi(request) && !this.#keepsApi) || rows.byteLength > this.#model.capBytes)
      return;
    const state = new Uint8Array(rows.buffer);
    await this.write({
      ...spansOf(),
      turnBoundary: 0,
      state,
      checkpoints: null,
      picture: key,
      origin,
      owner,
    });
  }

  async write(snapshot: Snapshot): Promise<void> {
    if (!this.#hasRoomFor(snapshot)) {
      this.warn('behind', 'A prompt was not kept on disk, because earlier ones were still being written.');
      return;
    }
    const written = this.settled.then(async () => {
      await this.#attempt(() => this.#replace(snapshot));
      this.#unwritten.delete(snapshot);
    });
    this.#unwritten.set(snapshot, written);
    await written;
  }

  /** A snapshot stays in memory until it is written. The memory plan allows for one context's worth, up to the cap. */
  #hasRoomFor(snapshot: Snapshot): boolean {
    const all = [...this.#unwritten.keys(), snapshot];
    const tokens = all.reduce((sum, { tokens }) => sum + tokens.length, 0);
    const bytes = all.reduce(
      (sum, { state, draftState }) => sum + state.length + (draftState?.length ?? 0),
      0,
    );
    return all.length === 1 || (tokens <= this.#contextLength && bytes <= this.#model.capBytes);
  }

  /** A conversation's earlier turns are of no use beside its latest. */
  async #replace(snapshot: Snapshot): Promise<void> {
    const { picture, owner } = snapshot;
    const peers = this.#scopeOf(snapshot, picture);
    if (picture !== undefined && peers.some(([name]) => ownerOf(name) === owner)) return;
    await this.#folder.add(snapshot);
    for (const [name, summary] of picture === undefined ? peers : []) {
      const { header, tokens } = summary;
      const conversation = header.turnBoundary > 0 ? header.turnBoundary : tokens.length;
      if (sharedCells(summary, snapshot) >= conversation) await this.#folder.remove(name);
    }
    await this.#folder.sweep();
  }

  /** This model's files in the request's scope: those of one picture, or else those of conversations. */
  #scopeOf(request: Provenance, picture?: string): [string, Summary][] {
    const { fingerprint } = this.#model;
    return [...this.#folder.files].filter(
      ([, { header }]) =>
        header.model.fingerprint === fingerprint &&
        header.picture === picture &&
        inSameScope(header, request),
    );
  }

  async #attempt<Result>(work: () => Promise<Result>): Promise<Result | null> {
    try {
      return await work();
    } catch (error) {
      const message = `The prompt cache in ${this.#folder.path} is not working, so prompts may be read again: ${messageOf(error)}`;
      this.warn('failed', message);
      return null;
    }
  }
}
