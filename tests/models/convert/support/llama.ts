import { getLlama, LlamaLogLevel } from 'node-llama-cpp';
import { onTestFinished } from 'vitest';

const llama = await getLlama({ build: 'never', maxThreads: 1, logLevel: LlamaLogLevel.error });

/** The model in llama.cpp, until the test ends. */
export async function load(modelPath: string) {
  const model = await llama.loadModel({ modelPath, gpuLayers: 0 });
  onTestFinished(() => model.dispose());
  return model;
}
