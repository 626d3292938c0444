import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// This folder runs before anything is installed, under any Node from 20, so it cannot import TypeScript.

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/**
 * Where a dependency is, or belongs. When Gesso is itself installed as a package, npm may put it beside us.
 * @param {string} root
 * @param {string} name
 */
export function packageFolder(root, name) {
  const own = join(root, 'node_modules', name);
  const parent = dirname(root);
  return basename(parent) === 'node_modules' && !existsSync(own) ? join(parent, name) : own;
}

/** @param {string} root */
export function bundledNode(root) {
  return join(packageFolder(root, 'node'), 'bin', process.platform === 'win32' ? 'node.exe' : 'node');
}

export const BUILT_COMMAND_LINE = join(ROOT, 'dist', 'main', 'frontends', 'cli', 'main.js');
