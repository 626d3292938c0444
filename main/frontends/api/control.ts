import { newKey, type ApiSettings, type ApiStatus } from '../../../contract/api.ts';
import type { Services } from '../../services/services.ts';
import { hasApiKey, readApiKey, readApiSettings, writeApiSettings } from '../../store/tables/api-settings.ts';
import { messageOf } from '../../support/errors.ts';
import { Live } from '../../support/live.ts';
import type { ApiServer } from './server.ts';
import { Traffic } from './core/traffic.ts';

const EVERY_ADDRESS = '0.0.0.0';

/** The app's switch for the API: its settings, and a server that is kept in step with them. */
export class ApiControl {
  readonly status: Live<ApiStatus>;
  readonly traffic: Traffic;
  readonly #services: Services;
  /** The policy in force. If new settings need a new server, it changes only after the old one has stopped. */
  #settings: ApiSettings;
  #server: ApiServer | undefined;
  #changing = Promise.resolve();
  readonly #closed = new AbortController();

  /** Starts the server if it was left on. */
  constructor(services: Services) {
    this.#services = services;
    this.#settings = { ...readApiSettings(services.database), key: null };
    this.status = new Live<ApiStatus>({ settings: this.#settings, addresses: [], error: null });
    this.traffic = new Traffic(services.activity.log);
    void this.#follow();
  }

  /** Opening the server to the network makes a key if there is none. A server that cannot start shows in `status`. */
  async update(changes: Partial<ApiSettings>): Promise<void> {
    const { database } = this.#services;
    const { network } = { ...readApiSettings(database), ...changes };
    if (network && changes.key === null)
      throw new Error('The API needs a key while other machines may connect.');
    const made = network && !changes.key && !hasApiKey(database) && { key: newKey() };
    writeApiSettings(database, { ...changes, ...made });
    await this.#follow();
  }

  /** Stops the server, and leaves the switch as it is for the next start. */
  close(): Promise<void> {
    this.#closed.abort();
    return (this.#changing = this.#changing.then(() => this.#apply(this.#settings, null)));
  }

  #follow(): Promise<void> {
    const { database } = this.#services;
    const saved = readApiSettings(database);
    // Quitting does not wait for a locked credential store.
    const reading = readApiKey(database, this.#closed.signal).then(
      (key) => ({ key, problem: null }),
      (cause: unknown) => ({ key: null, problem: messageOf(cause) }),
    );
    return (this.#changing = this.#changing.then(async () => {
      const { key, problem } = await reading;
      await this.#apply({ ...saved, key }, problem);
    }));
  }

  /** `problem` is why the key could not be read. Nothing is served then. */
  async #apply(settings: ApiSettings, problem: string | null): Promise<void> {
    const { log } = this.#services.activity;
    const { port, network } = settings;
    const enabled = settings.enabled && !this.#closed.signal.aborted;
    const wanted = enabled && problem === null;
    if (!wanted || port !== this.#settings.port || network !== this.#settings.network) {
      await this.#server?.close();
      this.#server = undefined;
    }
    this.#settings = settings;
    let error = problem;
    if (wanted && !this.#server) {
      try {
        const { startApiServer } = await import('./server.ts');
        const options = { host: network ? EVERY_ADDRESS : undefined, port, traffic: this.traffic };
        this.#server = await startApiServer(this.#services, { ...options, policy: () => this.#settings });
        log.info(`The API is served at ${this.#server.addresses.join(' and ')}`);
      } catch (cause) {
        error = messageOf(cause);
      }
    }
    if (enabled && error !== null) log.warn(`The API could not be served. ${error}`);
    this.status.set({ settings, addresses: this.#server?.addresses ?? [], error });
  }
}
