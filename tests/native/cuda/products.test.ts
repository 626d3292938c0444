import { describe, expect, test } from 'vitest';
import { namesIn, run, TIMEOUT } from '../kernels/program.ts';
import { buildProductTests, variablesFor } from './program.ts';

const ON_WINDOWS = process.platform === 'win32';
const program = ON_WINDOWS ? '' : await buildProductTests();
const names = ON_WINDOWS ? [] : namesIn(program);
const variables = await variablesFor('emulator');

describe.skipIf(ON_WINDOWS)('on the emulator, whose fibers need Linux or macOS', { timeout: TIMEOUT }, () => {
  test.for(names.map((name) => [name.replaceAll('_', ' '), name] as const))('%s', ([, name]) => {
    expect(run(program, ['quick', name], variables)).toContain(`ok ${name}`);
  });
});
