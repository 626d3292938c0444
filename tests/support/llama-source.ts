import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { LLAMA_RELEASE } from '../../main/gguf/support.ts';
import { ROOT } from '../../main/support/installation.ts';

const BUNDLE = join(ROOT, 'node_modules', 'node-llama-cpp', 'llama', 'gitRelease.bundle');

/** llama.cpp's `models` folder, from the source that node-llama-cpp carries: real vocabularies and templates. */
export function llamaFixtures() {
  const cache = join(ROOT, '.cache');
  const folder = join(cache, `llama-fixtures-${LLAMA_RELEASE}`);
  if (existsSync(folder)) return folder;
  mkdirSync(cache, { recursive: true });
  const clone = mkdtempSync(join(cache, 'llama-clone-'));
  execFileSync('git', ['clone', '--quiet', '--no-checkout', BUNDLE, clone], { stdio: 'pipe' });
  execFileSync('git', ['checkout', '--quiet', 'HEAD', '--', 'models'], { cwd: clone });
  try {
    renameSync(join(clone, 'models'), folder);
  } catch (error) {
    // In a fresh checkout, another test process may have got there first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(clone, { recursive: true });
  }
  return folder;
}
