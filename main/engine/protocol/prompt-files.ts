// The names of the prompt cache's files. Each tells its owner, so that finding a chat's files opens none.
import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode } from '../../support/errors.ts';

const NAME = /^[0-9a-f-]{36}(?:\.([\w-]+))?\.kv(?:\.partial)?$/;

export function newPromptFile(owner: string | undefined): string {
  return `${randomUUID()}${owner ? `.${Buffer.from(owner).toString('base64url')}` : ''}.kv`;
}

/** Nothing in the folder with another name is ever read or deleted. */
export function isPromptFile(name: string): boolean {
  return NAME.test(name);
}

export function ownerOf(name: string): string | undefined {
  const spelt = NAME.exec(name)?.[1];
  return spelt && Buffer.from(spelt, 'base64url').toString();
}

/** Deletes the files of the owners that are gone, whatever model wrote them. Throws if one cannot be deleted. */
export function forgetPrompts(folder: string, isGone: (owner: string) => boolean): void {
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return;
    throw error;
  }
  for (const name of names) {
    const owner = ownerOf(name);
    if (owner !== undefined && isGone(owner)) rmSync(join(folder, name), { force: true });
  }
}
