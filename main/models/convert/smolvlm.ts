import { z } from 'zod';
import { decoderBlueprint } from './decoder.ts';
import { readCheckpoint, type Checkpoint } from './formats/checkpoint.ts';
import { parseConfig } from './formats/config.ts';
import { FILES, PROCESSOR_FILES, readJson, validate } from './formats/files.ts';
import { typed, type Metadata } from './formats/gguf-writer.ts';
import { generalMetadata } from './metadata.ts';
import { biased, planParts, type Blueprint, type Conversion, type Part } from './plan.ts';

const length = z.uint32().positive();

/** The defaults are transformers', and the literals are what llama.cpp's encoder computes. */
const fields = z.object({
  scale_factor: length.default(2),
  text_config: z.looseObject({
    model_type: z.literal('llama').optional(),
    num_attention_heads: length.default(32),
  }),
  vision_config: z.object({
    hidden_size: length.default(1152),
    intermediate_size: length.default(3072),
    num_hidden_layers: length.max(512).default(12),
    num_attention_heads: length.default(16),
    image_size: length.default(224),
    patch_size: length.default(32),
    layer_norm_eps: z.number().positive().default(1e-6),
    num_channels: z.literal(3).default(3),
    hidden_act: z.literal('gelu_pytorch_tanh').optional(),
  }),
});

const perChannel = (value: z.ZodNumber): z.ZodArray<z.ZodNumber> => z.array(value).length(3);
const preprocessing = z.object({
  image_mean: perChannel(z.number()),
  image_std: perChannel(z.number().positive()),
  size: z.object({ longest_edge: length.optional() }).optional(),
});

type Vision = z.output<typeof fields>['vision_config'];

interface SmolVlmConfig {
  /** The config.json that the language model would have by itself. */
  text: unknown;
  textWidth: number;
  vision: Vision;
  /** A square of this many patches each way becomes one token. */
  scale: number;
}

const TEXT_PREFIX = 'model.text_model.';
const PROJECTOR_PARTS = /^model\.(vision_model|connector)\./;

export function parseSmolVlmConfig(json: unknown, name: string): SmolVlmConfig {
  const { text_config, vision_config: vision, scale_factor: scale } = validate(FILES.config, fields, json);
  if (vision.hidden_size % vision.num_attention_heads !== 0) {
    throw new Error(
      `"vision_config.hidden_size" in ${FILES.config} is not a multiple of "num_attention_heads".`,
    );
  }
  if (patchesAcross(vision) % scale !== 0) {
    throw new Error(`"scale_factor" in ${FILES.config} does not divide the patches across an image.`);
  }
  const text = { ...text_config, architectures: ['LlamaForCausalLM'] };
  return { text, textWidth: parseConfig(text, name).sizes.embedding, vision, scale };
}

/** SmolVLM and Idefics 3: a Llama, and as its projector a SigLIP encoder with one matrix after it. */
export function smolVlmBlueprint(conversion: Conversion, json: unknown): Blueprint {
  const { folder, name } = conversion;
  const config = parseSmolVlmConfig(json, name);
  const { ofProjector = [], ofText = [] } = Object.groupBy(readCheckpoint(folder), ([tensor]) =>
    PROJECTOR_PARTS.test(tensor) ? 'ofProjector' : 'ofText',
  );
  const text: Checkpoint = new Map(
    ofText.map(([tensor, stored]) => [tensor.replace(TEXT_PREFIX, 'model.'), stored]),
  );
  return {
    ...decoderBlueprint(conversion, config.text, text),
    // Always F16: every quantisation of the model shares it, and SigLIP's rows need not fill Q8_0's blocks.
    projector: {
      metadata: { ...generalMetadata('clip', name, 'F16'), ...projectorMetadata(folder, config) },
      computed: [],
      plan: planParts(partsOf(config), new Map(ofProjector), 'F16'),
    },
  };
}

function patchesAcross({ image_size, patch_size }: Vision): number {
  return Math.floor(image_size / patch_size);
}

function partsOf({ vision, textWidth, scale }: SmolVlmConfig): Part[] {
  const { hidden_size: width, intermediate_size: inner, patch_size: patch, num_channels: channels } = vision;
  const embeddings: Part[] = [
    ...biased('model.vision_model.embeddings.patch_embedding', 'v.patch_embd', width, channels, patch, patch),
    {
      source: 'model.vision_model.embeddings.position_embedding.weight',
      target: 'v.position_embd.weight',
      shape: [patchesAcross(vision) ** 2, width],
    },
  ];
  const block = (from: string, to: string): Part[] => [
    ...biased(`${from}.layer_norm1`, `${to}.ln1`, width),
    ...biased(`${from}.self_attn.q_proj`, `${to}.attn_q`, width, width),
    ...biased(`${from}.self_attn.k_proj`, `${to}.attn_k`, width, width),
    ...biased(`${from}.self_attn.v_proj`, `${to}.attn_v`, width, width),
    ...biased(`${from}.self_attn.out_proj`, `${to}.attn_out`, width, width),
    ...biased(`${from}.layer_norm2`, `${to}.ln2`, width),
    ...biased(`${from}.mlp.fc1`, `${to}.ffn_up`, inner, width),
    ...biased(`${from}.mlp.fc2`, `${to}.ffn_down`, width, inner),
  ];
  return [
    ...embeddings.map((part): Part => ({ ...part, exact: true })),
    ...Array.from({ length: vision.num_hidden_layers }, (_, index) =>
      block(`model.vision_model.encoder.layers.${String(index)}`, `v.blk.${String(index)}`),
    ).flat(),
    ...biased('model.vision_model.post_layernorm', 'v.post_ln', width),
    {
      source: 'model.connector.modality_projection.proj.weight',
      target: 'mm.model.fc.weight',
      shape: [textWidth, width * scale ** 2],
    },
  ];
}

/** transformers 5 moved these settings into the processor's file. */
function readPreprocessing(folder: string): z.output<typeof preprocessing> {
  const { processor, images } = PROCESSOR_FILES;
  const nested = z.object({ image_processor: preprocessing.optional() });
  const { image_processor } = validate(processor, nested, readJson(folder, processor) ?? {});
  return image_processor ?? validate(images, preprocessing, readJson(folder, images));
}

function projectorMetadata(folder: string, { vision, textWidth, scale }: SmolVlmConfig): Metadata {
  const { image_mean, image_std, size } = readPreprocessing(folder);
  return {
    'general.type': typed.string('mmproj'),
    'clip.projector_type': typed.string('idefics3'),
    'clip.has_vision_encoder': typed.boolean(true),
    'clip.use_gelu': typed.boolean(true),
    'clip.vision.block_count': typed.uint32(vision.num_hidden_layers),
    'clip.vision.embedding_length': typed.uint32(vision.hidden_size),
    'clip.vision.feed_forward_length': typed.uint32(vision.intermediate_size),
    'clip.vision.attention.head_count': typed.uint32(vision.num_attention_heads),
    'clip.vision.attention.layer_norm_epsilon': typed.float32(vision.layer_norm_eps),
    'clip.vision.projection_dim': typed.uint32(textWidth),
    'clip.vision.projector.scale_factor': typed.uint32(scale),
    'clip.vision.image_size': typed.uint32(vision.image_size),
    'clip.vision.patch_size': typed.uint32(vision.patch_size),
    'clip.vision.preproc_image_size': typed.uint32(size?.longest_edge ?? vision.image_size),
    'clip.vision.image_mean': typed.float32s(image_mean),
    'clip.vision.image_std': typed.float32s(image_std),
  };
}
