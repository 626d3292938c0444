import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { buildNative } from '../../scripts/native/build.ts';

const SOURCES = [
  'bench/support/hold_card.cpp',
  'native/sampler/gpu/cuda/driver.cpp',
  'native/platform/shared_library.cpp',
];

/** A card that has little memory left, until this is disposed of. */
export interface HeldCard extends AsyncDisposable {
  /** The bytes that were left free, and how many of them have been taken since. */
  room: number;
  taken(): number;
}

/** By every program, so the cards must be otherwise idle. */
export function usedOnCards(): number {
  const query = ['--query-gpu=memory.used', '--format=csv,noheader,nounits'];
  const mebibytes = execFileSync('nvidia-smi', query, { encoding: 'utf8' }).trim().split('\n');
  return mebibytes.reduce((sum, used) => sum + Number(used) * 2 ** 20, 0);
}

/** Another process takes all but `bytes` with a plain allocation. The card's settings stay as they are. */
export async function holdCardTo(bytes: number): Promise<HeldCard> {
  const program = await buildNative({ name: 'hold-card', sources: SOURCES });
  const holder = spawn(program, [String(bytes)], { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(holder, 'close');
  const room = Number((await Promise.race([once(holder.stdout, 'data'), closed]))[0]);
  if (holder.exitCode !== null) throw new Error("The card's memory could not be taken.");
  const before = usedOnCards();
  return {
    room,
    taken: () => usedOnCards() - before,
    async [Symbol.asyncDispose]() {
      holder.stdin.end();
      await closed;
    },
  };
}
