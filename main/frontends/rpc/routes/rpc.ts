import { implement, type Router as ContractImplementation } from '@orpc/server';
import type { AppInfo, Command } from '../../../../contract/app.ts';
import { contract } from '../../../../contract/rpc/contract.ts';

export type Router = ContractImplementation<typeof contract, object>;

export const rpc = implement(contract);

/** What the front end around the page adds to the services. */
export interface Host {
  kind: AppInfo['host'];
  choosePath?: (kind: 'gguf' | 'folder' | 'models') => Promise<string | null>;
  /** What the native menu asks of the page, until `signal` aborts. */
  commands?: (signal?: AbortSignal) => AsyncIterable<Command>;
}
