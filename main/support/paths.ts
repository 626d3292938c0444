import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Drops the space and quotes that come with a copied path. */
export function unquote(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/s, '$2');
}

/** Whether a path that a user wrote depends on the folder that it is read from. */
export function isRelative(text: string): boolean {
  return !/^(file:\/\/|~([/\\]|$)|([a-z]:)?[/\\])/i.test(text);
}

/** The absolute path that a user means, where no shell has expanded it for them. */
export function expandPath(text: string): string {
  if (/^file:\/\//i.test(text)) return fileURLToPath(text);
  const path = resolve(/^~([/\\]|$)/.test(text) ? join(homedir(), text.slice(1)) : text);
  // A file dragged into a terminal arrives with its spaces escaped.
  const unescaped = path.replace(/\\(.)/g, '$1');
  return process.platform !== 'win32' && !existsSync(path) && existsSync(unescaped) ? unescaped : path;
}
