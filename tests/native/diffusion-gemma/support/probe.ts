import { globSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openLibrary } from '../../../../main/engine/process/load/library.ts';
import type {
  DiffusionGemmaAddon,
  DiffusionGemmaOptions,
  NativeDiffusionGemma,
} from '../../../../main/engine/process/addon/diffusion-gemma.ts';
import { buildNative } from '../../../../scripts/native/build.ts';

interface Probe extends DiffusionGemmaAddon {
  openLlama(...paths: string[]): void;
  logitsOf(model: NativeDiffusionGemma): Float32Array;
  expectedEmbeddingsOf(model: NativeDiffusionGemma): Float32Array;
}

export const OPTIONS: DiffusionGemmaOptions = {
  contextLength: 1024,
  gpuLayers: 0,
  batchSize: 64,
  threads: 1,
};

/** Opens llama.cpp for both the product's addon and probe.cpp. Models from `open` last for one test. */
export async function openProbe({ useGpu }: { useGpu: boolean }) {
  const path = await buildNative({
    name: 'diffusion-gemma-probe',
    product: 'addon',
    sources: [
      'native/models/{cuda,ggml,diffusion_gemma}/*.cpp',
      'native/llama/{api,cpu/nodes,errors,tensor_source,thread_pool}.cpp',
      'native/{platform,sampler}/**/*.cpp',
      'native/binding/{diffusion_gemma,sampler}_*.cpp',
      'tests/native/diffusion-gemma/support/probe.cpp',
    ],
  });
  const { folder, backend } = await openLibrary({ useGpu, family: 'uniform' });
  const probe = createRequire(import.meta.url)(path) as Probe;
  const names = globSync('{lib,}{llama.,ggml.,ggml-base.}*{so,dylib,dll}', { cwd: folder });
  probe.openLlama(...names.map((name) => join(folder, name)));

  function open(modelPath: string, options: Partial<DiffusionGemmaOptions> = {}) {
    const model = new probe.DiffusionGemma(modelPath, { ...OPTIONS, ...options });
    onTestFinished(() => {
      model.close();
    });
    return model;
  }
  return {
    open,
    backend,
    logitsOf: (model: NativeDiffusionGemma) => probe.logitsOf(model),
    expectedEmbeddingsOf: (model: NativeDiffusionGemma) => probe.expectedEmbeddingsOf(model),
  };
}
