import { z } from 'zod';
import { loadOptionsSchema } from './load-options.ts';

export const appInfoSchema = z.object({
  version: z.string(),
  host: z.enum(['desktop', 'browser']),
  platform: z.string(),
  dataFolder: z.string(),
});
export type AppInfo = z.infer<typeof appInfoSchema>;

export const preferencesSchema = z.object({
  /** The library name of the model that answers the next message. */
  model: z.string().nullable(),
  load: loadOptionsSchema,
  /** Whether replies keep a trace for the token inspector. By default they do. */
  traces: z.boolean().optional(),
});
export type Preferences = z.infer<typeof preferencesSchema>;

/** What the native menu asks of the page. */
export const commandSchema = z.enum([
  'new-chat',
  'new-canvas',
  'open-model',
  'show-compare',
  'show-models',
  'show-presets',
  'show-api',
  'stop',
  'toggle-palette',
  'toggle-sidebar',
  'toggle-sampling',
  'toggle-activity',
]);
export type Command = z.infer<typeof commandSchema>;

/** The page posts the request to its own window; the preload answers with the grant and a MessagePort. */
export const PORT_REQUEST = 'gesso:request-port';
export const PORT_GRANT = 'gesso:port';

/** In a browser, the same contract runs over a WebSocket at this path. */
export const SOCKET_PATH = '/rpc';
