import { isDeepStrictEqual } from 'node:util';
import type { Placement, ResidentModel } from '../../../contract/engine.ts';
import { loadKey, loadValue } from '../../../contract/load-options.ts';
import { filesOfAdapter } from '../../gguf/adapter.ts';
import { versionOf, type FileVersion } from '../../gguf/on-disk.ts';
import type { Shards } from '../../gguf/split.ts';
import type { LocalModel } from '../../inference/generation.ts';
import type { Footprint, ModelToLoad } from '../protocol/calls.ts';
import type { EngineProcess } from './engine-process.ts';

/**
 * A loaded model maps its file, so a file that was `overwritten` has changed the weights under it. One that was
 * `replaced`, as by a rename, has left them alone.
 */
export type FileChange = 'overwritten' | 'replaced';

interface Owner {
  changed: () => void;
  idleFor: (minutes: number) => void;
}

/** One model and the process that holds it, from the first request for it until it is unloaded. */
export class ModelInstance {
  readonly model: LocalModel;
  readonly process: EngineProcess;
  readonly loaded = Promise.withResolvers<{ placement: Placement; footprint: Footprint }>();
  /** Known once its files have been checked. */
  checked: ModelToLoad | undefined;
  /** Known once the model has been given its memory. */
  footprint: Footprint | undefined;
  placement: Placement | undefined;
  progress = 0;
  /** The busy models that must be evicted before this one can load. */
  waitingFor: ModelInstance[] = [];
  /** Whether a load was asked for by itself. Otherwise a load that no request waits for evicts nothing. */
  wanted = false;
  /** Whether the model's file has changed since the load. The instance finishes its replies, and takes no new request. */
  outdated = false;
  /** The chats whose text may be in its KV cache. */
  readonly chats = new Set<string>();
  requests = 0;
  lastUsed = Date.now();
  readonly #owner: Owner;
  readonly #versions: [Shards, FileVersion][] = [];
  /** Adapters and a projector are copied into memory, so no change to their files reaches a reply that is under way. */
  readonly #copied: [string[], FileVersion][];
  #idleMinutes = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  #gone = false;

  constructor(model: LocalModel, process: EngineProcess, owner: Owner) {
    this.model = model;
    this.process = process;
    this.#owner = owner;
    this.watch(model.files.weights);
    const sources = model.options.adapters?.map(({ path }) => filesOfAdapter(path)) ?? [];
    const projector = projectorOf(model);
    if (projector !== undefined) sources.push([projector]);
    this.#copied = sources.map((files) => [files, versionOf(files)]);
  }

  /** Notes the state of a GGUF that its process is to map, so that `fileChange` can tell when that changes. */
  watch(parts: Shards): void {
    this.#versions.push([parts, versionOf(parts)]);
  }

  get fileChange(): FileChange | null {
    const changes = this.#versions.map(([parts, version]) => changeSince(version, parts));
    if (changes.includes('overwritten')) return 'overwritten';
    const isCopyStale = this.#copied.some(([files, version]) => changeSince(version, files));
    return isCopyStale || changes.includes('replaced') ? 'replaced' : null;
  }

  holds(model: LocalModel): boolean {
    const { name, files, options } = this.model;
    return (
      !this.outdated &&
      name === model.name &&
      files.weights[0] === model.files.weights[0] &&
      foundDrafterOf(this.model) === foundDrafterOf(model) &&
      projectorOf(this.model) === projectorOf(model) &&
      loadKey(options, 'reloads') === loadKey(model.options, 'reloads')
    );
  }

  /** Keeps the model loaded until the function that it returns is called, which is safe to do twice. */
  hold(): () => void {
    let held = true;
    this.requests++;
    this.touch();
    return () => {
      if (!held) return;
      held = false;
      this.requests--;
      this.touch();
    };
  }

  keepFor(minutes: number): void {
    this.#idleMinutes = minutes;
    this.touch();
  }

  /** Starts the idle time afresh. */
  touch(): void {
    this.lastUsed = Date.now();
    clearTimeout(this.#idleTimer);
    this.#idleTimer = undefined;
    if (this.#gone) return;
    if (this.placement && this.requests === 0 && this.#idleMinutes > 0) {
      this.#idleTimer = setTimeout(
        this.#owner.idleFor,
        this.#idleMinutes * 60_000,
        this.#idleMinutes,
      ).unref();
    }
    this.#owner.changed();
  }

  /** Fails the load and any request under way with `reason`. Resolves when the memory is back. */
  end(reason: string): Promise<void> {
    this.#gone = true;
    clearTimeout(this.#idleTimer);
    this.loaded.reject(new Error(reason));
    return this.placement ? this.process.retire(reason) : this.process.kill(reason);
  }

  describe(): ResidentModel {
    return {
      name: this.model.name,
      state: this.placement ? 'ready' : 'loading',
      progress: this.progress,
      waitingFor: this.waitingFor.map(({ model }) => model.name),
      placement: this.placement ?? null,
      memory: this.footprint?.memory ?? { ram: 0, vram: 0 },
      requests: this.requests,
      unloadsAt: this.#idleTimer ? this.lastUsed + this.#idleMinutes * 60_000 : null,
    };
  }
}

/** The drafter that lies beside a model, if its options let it be used. */
function foundDrafterOf({ files, options }: LocalModel): string | undefined {
  const isUsed = loadValue(options, 'speculation') && options.draftModel === undefined;
  return isUsed ? files.drafter?.[0] : undefined;
}

function projectorOf({ files, options }: LocalModel): string | undefined {
  return loadValue(options, 'vision') ? files.projector : undefined;
}

/** A file that was deleted counts as unchanged: its mapping stays as it was. */
function changeSince(loaded: FileVersion, parts: string[]): FileChange | null {
  const current = versionOf(parts);
  if (current.includes(null) || isDeepStrictEqual(current, loaded)) return null;
  const isOverwritten = current.some((part, index) => {
    const before = loaded[index];
    return (
      part?.inode === before?.inode && (part?.size !== before?.size || part?.mtimeMs !== before?.mtimeMs)
    );
  });
  return isOverwritten ? 'overwritten' : 'replaced';
}
