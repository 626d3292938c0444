import { spawn } from 'node:child_process';

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

export function hasDisplay(): boolean {
  const { env } = process;
  if (process.platform === 'linux') return Boolean(env.DISPLAY) || Boolean(env.WAYLAND_DISPLAY);
  return !env.SSH_CONNECTION;
}

/** Does not wait: some openers return only when the browser quits. */
export function openBrowser(address: string, onFailure: (reason: string) => void): void {
  const [command = 'xdg-open', ...options] = OPENERS[process.platform] ?? [];
  spawn(command, [...options, address], { stdio: 'ignore', detached: true })
    .on('error', (error) => onFailure(`No browser could be opened (${error.message}).`))
    .on('exit', (code) => {
      if (code !== 0) onFailure(`No browser could be opened (${command} ended with code ${code}).`);
    })
    .unref();
}
