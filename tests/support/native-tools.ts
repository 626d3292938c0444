import { spawnSync } from 'node:child_process';
import type { TestContext } from 'vitest';

/** CI runs on Linux with every tool, so there a missing one is a failure. */
function requireTools({ skip }: TestContext, present: boolean, missing: string) {
  if (present) return;
  if (process.env.CI === 'true' && process.platform === 'linux') throw new Error(missing);
  skip(missing);
}

function succeeds(program: string, args: string[], input?: string) {
  return spawnSync(program, args, { input }).status === 0;
}

export function requireSanitizer(context: TestContext, name: string) {
  const args = [`-fsanitize=${name}`, '-x', 'c++', '-', '-o', '/dev/null'];
  const present = process.platform !== 'win32' && succeeds('c++', args, 'int main() {}');
  requireTools(context, present, `The compiler has no sanitizer for ${name}.`);
}

export function requireQemu(context: TestContext) {
  context.skip(process.arch === 'arm64', 'This CPU has run them on NEON itself.');
  const present = ['aarch64-linux-gnu-g++', 'qemu-aarch64'].every((tool) => succeeds(tool, ['--version']));
  requireTools(context, present, 'This needs the packages g++-aarch64-linux-gnu and qemu-user.');
}
