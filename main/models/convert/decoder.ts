import { readCheckpoint, type Checkpoint } from './formats/checkpoint.ts';
import { parseConfig, type ModelConfig } from './formats/config.ts';
import { diffusionMetadata } from './formats/diffusion.ts';
import type { Tensor } from './formats/gguf-writer.ts';
import { frequencyDivisors } from './formats/rope.ts';
import { generalMetadata, readGenerationConfig, samplingMetadata, shapeMetadata } from './metadata.ts';
import { planTensors, type Blueprint, type Conversion } from './plan.ts';
import { tokenizerMetadata } from './tokenizer/tokenizer.ts';

/** A model with the Llama or a Qwen layout, whether it is autoregressive or was trained on to denoise. */
export function decoderBlueprint(
  { folder, name, quantization }: Conversion,
  json: unknown,
  checkpoint?: Checkpoint,
): Blueprint {
  const config = parseConfig(json, name);
  const plan = planTensors(config, checkpoint ?? readCheckpoint(folder), quantization);
  const generation = readGenerationConfig(folder);
  const metadata = {
    ...generalMetadata(config.layout.architecture, name, quantization),
    ...shapeMetadata(config),
    ...(config.diffusion && diffusionMetadata(config.diffusion)),
    ...samplingMetadata(generation),
    ...tokenizerMetadata(folder, config, generation.eos_token_id),
  };
  return { metadata, computed: ropeTensors(config), plan };
}

function ropeTensors({ rope: { base, scaling }, sizes }: ModelConfig): Tensor[] {
  if (scaling?.type !== 'llama3') return [];
  const divisors = frequencyDivisors(base, scaling, sizes.head);
  return [
    {
      name: 'rope_freqs.weight',
      shape: [divisors.length],
      type: 'F32',
      pieces: [new Uint8Array(divisors.buffer)],
    },
  ];
}
