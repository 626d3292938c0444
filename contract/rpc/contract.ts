import type { ContractRouterClient } from '@orpc/contract';
import * as app from './app.ts';
import * as models from './models.ts';
import * as workspace from './workspace.ts';

/**
 * Everything that the page may ask of main, over any transport. An error's message is fit to show.
 * Unless it says otherwise, a stream yields the current value at once, and the newest after each change.
 */
export const contract = { ...app, ...models, ...workspace };

export type Client = ContractRouterClient<typeof contract>;
