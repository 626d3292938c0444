/** What the app prints once Electron is up. An exit before it means that this machine cannot show the window. */
export const READY_LINE = 'gesso:ready';
