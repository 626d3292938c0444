import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    // llama.cpp's threads spin at barriers, so models that run side by side must not compete for cores.
    // And no test is to meet the models of this computer's other apps, or its credential store.
    env: { GESSO_THREADS: '1', GESSO_FIND_MODELS: 'off', GESSO_KEYCHAIN: 'off' },
    maxWorkers: 2,
    // The default of a second is less than a busy machine may stand still.
    expect: { poll: { timeout: 60_000 } },
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
});
