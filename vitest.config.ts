import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** Sanitizers, emulators and packaging, which take minutes to show what a change seldom breaks. */
const SLOW = 'tests/**/*.slow.test.ts';
/** The built app under Wine and qemu. They need root on Debian, and compile the addon once more each. */
const PLATFORMS = 'tests/platforms/*.test.ts';

export default defineConfig({
  test: {
    projects: [
      {
        extends: true,
        test: { name: 'quick', include: ['tests/**/*.test.ts'], exclude: [SLOW, PLATFORMS] },
      },
      { extends: true, test: { name: 'slow', include: [SLOW] } },
      {
        extends: true,
        test: {
          name: 'platforms',
          include: [PLATFORMS],
          testTimeout: 600_000,
          hookTimeout: 1_200_000,
          expect: { poll: { timeout: 300_000, interval: 200 } },
        },
      },
    ],
    env: {
      // llama.cpp's threads spin at barriers, so models that run side by side must not compete for cores.
      GESSO_THREADS: '1',
      // No test is to meet the models of this computer's other apps, or its credential store.
      GESSO_FIND_MODELS: 'off',
      GESSO_KEYCHAIN: 'off',
      // Tests start hundreds of processes from source, and each would otherwise strip the same types again.
      NODE_COMPILE_CACHE: join(import.meta.dirname, '.cache', 'compiled'),
    },
    // One more than two cores, since a test of the interface or of a fault waits for much of its time.
    maxWorkers: 3,
    // The default of a second is less than a busy machine may stand still.
    expect: { poll: { timeout: 60_000 } },
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
});
