import { create } from 'zustand';
import type { Outcome } from '../../contract/activity.ts';
import type { AppInfo, Preferences } from '../../contract/app.ts';
import type { EngineStatus, Residency } from '../../contract/engine.ts';
import type { CatalogueEntry, Model } from '../../contract/models.ts';
import type { PresetList } from '../../contract/presets.ts';
import type { RemoteEngine } from '../../contract/remotes.ts';
import type { Client } from '../../contract/rpc/contract.ts';
import type { Transfer } from '../../contract/transfers.ts';
import type { TrashItem } from '../../contract/trash.ts';
import type { ListEntry } from '../../contract/works.ts';
import { attempt, reportError } from '../components/toasts.ts';
import { subscribe, useConnection } from '../connection/connection.ts';
import { wholeLists } from './chat-list.ts';

/** The page's copy of what main owns. Only main changes it. */
export interface Remote {
  info: AppInfo | null;
  preferences: Preferences;
  presets: PresetList;
  chats: ListEntry[];
  canvases: ListEntry[];
  models: Model[];
  catalogue: CatalogueEntry[];
  transfers: Transfer[];
  remotes: RemoteEngine[];
  trash: TrashItem[];
  engine: EngineStatus;
  residency: Residency;
  outcomes: Outcome[];
  /** Whether each of the above has arrived once, so that an empty list means that there is nothing. */
  ready: boolean;
}

const UNKNOWN: Omit<Remote, 'ready'> = {
  info: null,
  preferences: { model: null, load: {} },
  presets: { presets: [], choices: [] },
  chats: [],
  canvases: [],
  models: [],
  catalogue: [],
  transfers: [],
  remotes: [],
  trash: [],
  engine: { state: 'idle' },
  residency: { models: [], swaps: [] },
  outcomes: [],
};

export const useRemote = create<Remote>(() => ({ ...UNKNOWN, ready: false }));

export function mirrorRemote(): void {
  const awaited = new Set(Object.keys(UNKNOWN));

  function receive<Key extends keyof Remote>(key: Key, value: Remote[Key]): void {
    awaited.delete(key);
    useRemote.setState({ [key]: value, ready: awaited.size === 0 });
  }

  function mirror<Key extends keyof Remote>(
    key: Key,
    open: (client: Client) => Promise<AsyncIterable<Remote[Key]>>,
  ): void {
    const onValue = (value: Remote[Key]): void => {
      receive(key, value);
    };
    subscribe(open, onValue, reportError);
  }

  mirror('preferences', (client) => client.preferences.watch());
  mirror('presets', (client) => client.presets.list());
  mirror('chats', (client) => client.chats.changes().then(wholeLists));
  mirror('canvases', (client) => client.canvases.list());
  mirror('models', (client) => client.models.list());
  mirror('transfers', (client) => client.models.transfers());
  mirror('engine', (client) => client.engine.status());
  mirror('residency', (client) => client.engine.residency());
  mirror('remotes', (client) => client.remotes.list());
  mirror('trash', (client) => client.trash.list());
  mirror('outcomes', (client) => client.activity.outcomes());
  useConnection.subscribe(({ client }) => {
    if (!client) return;
    attempt(async () => {
      receive('info', await client.app.info());
      receive('catalogue', await client.models.catalogue());
    });
  });
}
