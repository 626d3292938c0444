import { GGMLFileQuantizationType } from '@huggingface/gguf';
import { z } from 'zod';
import { type ModelConfig, tokenIds } from './formats/config.ts';
import type { Quantization } from './formats/encodings.ts';
import { FILES, readJson, validate } from './formats/files.ts';
import { type Metadata, typed } from './formats/gguf-writer.ts';

const generationConfig = z.object({
  temperature: z.number().nullish(),
  top_k: z.int32().nullish(),
  top_p: z.number().nullish(),
  min_p: z.number().nullish(),
  repetition_penalty: z.number().nullish(),
  eos_token_id: tokenIds,
  suppress_tokens: z.array(z.int32()).nullish(),
});

type GenerationConfig = z.output<typeof generationConfig>;

export function readGenerationConfig(folder: string): GenerationConfig {
  return validate(FILES.generationConfig, generationConfig, readJson(folder, FILES.generationConfig) ?? {});
}

export function generalMetadata(architecture: string, name: string, quantization: Quantization): Metadata {
  return {
    'general.architecture': typed.string(architecture),
    'general.type': typed.string('model'),
    'general.name': typed.string(name),
    'general.file_type': typed.uint32(GGMLFileQuantizationType[quantization]),
    'general.quantization_version': typed.uint32(2),
  };
}

export function shapeMetadata(config: ModelConfig): Metadata {
  const {
    sizes,
    rope,
    layout: { architecture },
  } = config;
  // Llama 3's scaling is a tensor instead.
  const scaling = rope.scaling?.type === 'llama3' ? undefined : rope.scaling;
  const shape = {
    vocab_size: typed.uint32(sizes.vocabulary),
    block_count: typed.uint32(config.num_hidden_layers),
    context_length: typed.uint32(config.contextLength),
    embedding_length: typed.uint32(sizes.embedding),
    feed_forward_length: typed.uint32(sizes.feedForward),
    'attention.head_count': typed.uint32(sizes.queries / sizes.head),
    'attention.head_count_kv': typed.uint32(sizes.keys / sizes.head),
    'attention.key_length': typed.uint32(sizes.head),
    'attention.value_length': typed.uint32(sizes.head),
    'attention.layer_norm_rms_epsilon': typed.float32(config.rms_norm_eps),
    'rope.dimension_count': typed.uint32(sizes.head),
    'rope.freq_base': typed.float32(rope.base),
    'rope.scaling.type': typed.string(scaling?.type),
    'rope.scaling.factor': typed.float32(scaling?.factor),
    'rope.scaling.original_context_length': typed.uint32(
      scaling?.type === 'yarn' ? scaling.originalContext : null,
    ),
  };
  return Object.fromEntries(Object.entries(shape).map(([key, value]) => [`${architecture}.${key}`, value]));
}

/** The settings that the model's authors recommend, and the tokens that it must never write. */
export function samplingMetadata(generation: GenerationConfig): Metadata {
  return {
    'general.sampling.temp': typed.float32(generation.temperature),
    'general.sampling.top_k': typed.int32(generation.top_k),
    'general.sampling.top_p': typed.float32(generation.top_p),
    'general.sampling.min_p': typed.float32(generation.min_p),
    'general.sampling.penalty_repeat': typed.float32(generation.repetition_penalty),
    'tokenizer.ggml.suppress_tokens': typed.int32s(
      generation.suppress_tokens?.length ? generation.suppress_tokens : null,
    ),
  };
}
