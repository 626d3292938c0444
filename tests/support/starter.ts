import { readFileSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import { startMockHub } from './mock-hub.ts';
import { randomModel, type RandomModelOptions } from './random-model.ts';
import { testServices } from './services.ts';

/** The test services, with a tiny Qwen3.5 that was downloaded from `repo`. It has the real model's chat template. */
export async function servicesWithStarter(
  repo = 'unsloth/Qwen3.5-4B-MTP-GGUF',
  options?: RandomModelOptions,
) {
  const hub = await startMockHub();
  onTestFinished(async () => void (await hub.close()));
  vi.stubEnv('HF_ENDPOINT', hub.endpoint).stubEnv('no_proxy', '127.0.0.1');
  onTestFinished(() => void vi.unstubAllEnvs());
  hub.publish(repo, { 'starter-Q8_0.gguf': readFileSync(await randomModel('qwen35', options)) });
  const services = await testServices();
  services.preferences.update({ load: { contextLength: 1024 } });
  return { ...services, mockHub: hub, starter: (await services.library.resolve(`hf:${repo}`)).name };
}
