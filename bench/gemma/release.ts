import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { run } from '../../scripts/support/command.ts';
import { update } from '../../scripts/support/incremental.ts';
import { say } from '../../scripts/support/script.ts';

/** The last release before DiffusionGemma's graph was tuned. */
const RELEASE = '54cd944';

export function addonIn(checkout: string): string {
  return join(checkout, 'build', 'gesso.node');
}

/** The folder of the earlier Gesso to compare with: the one that was named, or else the release. */
export async function earlierGesso(named: string | undefined): Promise<string> {
  if (named === undefined) return await buildRelease();
  if (existsSync(addonIn(named))) return resolve(named);
  throw new Error(
    `For DiffusionGemma, --peer names a checkout of Gesso that has been built, and ${addonIn(named)} is missing. Choose the parts that the peer is for with --part.`,
  );
}

/** Takes the release from this repository's history, and builds its addon on its own packages, llama.cpp among them. */
async function buildRelease(): Promise<string> {
  const cache = join(ROOT, '.cache', 'bench');
  mkdirSync(cache, { recursive: true });
  const output = join(realpathSync(cache), `gesso-${RELEASE}`);
  await update({
    output,
    recipe: RELEASE,
    make: async (draft) => {
      say(`Building release ${RELEASE}`);
      const archive = `${draft}.tar`;
      await run({ program: 'git', args: ['archive', `--output=${archive}`, RELEASE] });
      mkdirSync(draft);
      await run({ program: 'tar', args: ['-xf', archive, '-C', draft] });
      execSync('npm ci --omit=dev --ignore-scripts', { cwd: draft, stdio: ['ignore', 'ignore', 'inherit'] });
      await run({ program: process.execPath, args: [join(draft, 'scripts', 'build-addon.ts')] });
      return [];
    },
  });
  return output;
}
