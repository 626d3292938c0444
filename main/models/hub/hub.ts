import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { HubAccess, HubFit, HubPage, Quantization } from '../../../contract/hub.ts';
import type { LoadOptions } from '../../../contract/load-options.ts';
import type { Planner } from '../../engine/supervisor/planner.ts';
import { hasKey, removeKey, saveKey } from '../../store/keys/keys.ts';
import type { Database } from '../../store/sqlite/database.ts';
import { thisMachine, type Machine } from '../../support/machine.ts';
import type { HubReference } from '../reference.ts';
import type { HubClient } from './client.ts';
import { TokenError } from './failures.ts';
import type { Samples } from './fit.ts';
import type { SearchRequest } from './search.ts';
import { parseToken, tokenName, withSavedToken, type HubSettings } from './settings.ts';
import type { Variant } from './variants.ts';

/** Someone is waiting for these answers, and would rather hear of a rate limit than sit it out unawares. */
const MAX_PAUSE_MS = 1000;

type Repository = Pick<HubReference, 'repo' | 'revision'>;

interface HubOptions {
  database: Database;
  library: { folder: string; hubSettings: () => HubSettings };
  planner: Pick<Planner, 'planHeaders'>;
  /** The load options that the user prefers. */
  loadOptions: () => LoadOptions;
  machine?: Machine;
}

/** Looking around Hugging Face before a download. What that needs is loaded late, to keep start-up light. */
export class Hub {
  readonly #options: HubOptions;
  /** The repository that was last opened. */
  #opened: (Repository & { variants: Variant[]; samples?: Samples }) | undefined;

  constructor(options: HubOptions) {
    this.#options = options;
  }

  async search(request: SearchRequest, signal?: AbortSignal): Promise<HubPage> {
    const { searchModels } = await import('./search.ts');
    return this.#connect('this search', signal, (hub) => searchModels(hub, request));
  }

  /** Smallest first. Empty for a repository with no GGUF model. */
  async quantizations(repository: Repository, signal?: AbortSignal): Promise<Quantization[]> {
    const { library, machine = thisMachine() } = this.#options;
    const variants = await this.#list(repository, signal);
    this.#opened = { ...repository, variants };
    const { describeVariant } = await import('./quality.ts');
    const freeBytes = await machine.freeDiskBytes(
      existsSync(library.folder) ? library.folder : dirname(library.folder),
    );
    return variants.map((variant) => describeVariant(repository, variant, freeBytes));
  }

  /** With no length, at the preferred one or a usual one. */
  async fit(repository: Repository, contextLength?: number, signal?: AbortSignal): Promise<HubFit> {
    const { estimateFit, readSamples } = await import('./fit.ts');
    let opened = this.#opened;
    if (opened?.repo !== repository.repo || opened.revision !== repository.revision) {
      opened = this.#opened = { ...repository, variants: await this.#list(repository, signal) };
    }
    const { variants } = opened;
    opened.samples ??= await this.#connect(repository.repo, signal, (hub) => readSamples(hub, variants));
    const options = { ...this.#options.loadOptions(), ...(contextLength !== undefined && { contextLength }) };
    return estimateFit(opened.samples, options, this.#options.planner);
  }

  access(): HubAccess {
    const { endpoint, token } = this.#options.library.hubSettings();
    if (token !== null) return { endpoint, token: 'environment' };
    return { endpoint, token: hasKey(this.#options.database, tokenName(endpoint)) ? 'saved' : 'none' };
  }

  /** Saves a token if the hub accepts it, and returns the name of its account. */
  async saveToken(text: string, signal?: AbortSignal): Promise<string> {
    const { endpoint, token: source } = this.access();
    if (source === 'environment') throw new Error('HF_TOKEN is set, and is used in place of a saved token.');
    const token = parseToken(text, 'That');
    if (token === null) throw new Error('Paste a token first.');
    const { accountOf } = await import('./search.ts');
    const account = await this.#connect('your account', signal, accountOf, { token }).catch(
      (error: unknown) => {
        if (!(error instanceof TokenError)) throw error;
        throw new Error(
          `${new URL(endpoint).host} does not accept that token. Copy it again, or make a new one.`,
        );
      },
    );
    saveKey(this.#options.database, tokenName(endpoint), token);
    return account;
  }

  removeToken(): void {
    removeKey(this.#options.database, tokenName(this.access().endpoint));
  }

  async #list({ repo, revision }: Repository, signal: AbortSignal | undefined): Promise<Variant[]> {
    const [{ listSnapshot }, { readVariants }] = await Promise.all([
      import('./snapshot.ts'),
      import('./remote-header.ts'),
    ]);
    return this.#connect(repo, signal, async (hub) => readVariants(hub, await listSnapshot(hub, revision)));
  }

  async #connect<T>(
    subject: string,
    signal: AbortSignal | undefined,
    work: (hub: HubClient) => Promise<T>,
    override: { token?: string } = {},
  ): Promise<T> {
    const { HubClient } = await import('./client.ts');
    const { library, database } = this.#options;
    const settings = await withSavedToken({ ...library.hubSettings(), ...override }, database);
    const hub = new HubClient(settings, subject, signal ?? new AbortController().signal, MAX_PAUSE_MS);
    try {
      return await work(hub);
    } finally {
      await hub.close();
    }
  }
}
