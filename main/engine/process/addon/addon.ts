import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { NativeSampler, SamplerAddon, SamplerConfig } from '../../../sampler/types.ts';
import { ADDON_PATH, PROJECTOR_ADDON_PATH } from '../../../support/installation.ts';
import type { ConstraintAddon } from './constraint.ts';
import type { CpuKernelsAddon } from './cpu-kernels.ts';
import type { DiffusionGemmaAddon } from './diffusion-gemma.ts';
import type { MaskedLmAddon } from './masked-lm.ts';
import type { LlamaAddon } from './llama.ts';
import type { ProjectorAddon } from './projector-addon.ts';

export type Addon = LlamaAddon &
  ConstraintAddon &
  CpuKernelsAddon &
  SamplerAddon &
  DiffusionGemmaAddon &
  MaskedLmAddon;

let addon: Addon | undefined;

function load(path: string): unknown {
  if (!existsSync(path)) {
    throw new Error('The native addon has not been built. Run `npm start` or `npm test` once.');
  }
  return createRequire(import.meta.url)(path);
}

export function loadAddon(): Addon {
  addon ??= load(ADDON_PATH) as Addon;
  return addon;
}

export function loadProjectorAddon(): ProjectorAddon {
  return load(PROJECTOR_ADDON_PATH) as ProjectorAddon;
}

/** `history` is the prompt, which the penalties look back into. */
export function createSampler(config: SamplerConfig, history: Int32Array): NativeSampler {
  return new (loadAddon().Sampler)(config, history);
}
