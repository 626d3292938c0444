import { createHash, randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, renameSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { GGUFValueType } from '@huggingface/gguf';
import { writeGguf } from '../../main/models/convert/formats/gguf-writer.ts';
import { ROOT } from '../../main/support/installation.ts';
import { WIDTH, type Weight } from './random-model-layouts.ts';
import { seededValues } from './random-model-values.ts';
import { inferType, randomModel, type RandomModelOptions } from './random-model.ts';

export type VisionArchitecture = keyof typeof ENCODERS;

const PATCH = 4;
const HIDDEN = 64;
const INNER = 96;
const LAYERS = 2;

function scaled(name: string, shape: number[], scale: number): Weight {
  return { name, shape, value: (random) => random * scale };
}
const matrix = (name: string, rows: number, columns: number) =>
  scaled(`${name}.weight`, [rows, columns], 1 / Math.sqrt(columns));
const bias = (name: string, length: number) => scaled(`${name}.bias`, [length], 0.1);
const linear = (name: string, rows: number, columns: number) => [
  matrix(name, rows, columns),
  bias(name, rows),
];
const norm = (name: string, length = HIDDEN, mean = 1): Weight => ({
  name: `${name}.weight`,
  shape: [length],
  value: (random) => mean * (1 + random / 10),
});
const patches = (name: string) => scaled(name, [HIDDEN, 3, PATCH, PATCH], 1 / PATCH);
const blocks = (block: Weight[]) =>
  Array.from({ length: LAYERS }, (_, index) =>
    block.map((weight) => ({ ...weight, name: `v.blk.${index}.${weight.name}` })),
  ).flat();

const ENCODERS = {
  qwen35: {
    metadata: { 'clip.projector_type': 'qwen3vl_merger', 'clip.vision.spatial_merge_size': 2 },
    mean: 0.5,
    deviation: 0.5,
    weights: [
      patches('v.patch_embd.weight'),
      patches('v.patch_embd.weight.1'),
      bias('v.patch_embd', HIDDEN),
      scaled('v.position_embd.weight', [8 * 8, HIDDEN], 0.5),
      ...blocks([
        ...['ln1', 'ln2'].flatMap((name) => [norm(name), bias(name, HIDDEN)]),
        ...linear('attn_qkv', 3 * HIDDEN, HIDDEN),
        ...linear('attn_out', HIDDEN, HIDDEN),
        ...linear('ffn_up', INNER, HIDDEN),
        ...linear('ffn_down', HIDDEN, INNER),
      ]),
      norm('v.post_ln'),
      bias('v.post_ln', HIDDEN),
      ...linear('mm.0', 4 * HIDDEN, 4 * HIDDEN),
      ...linear('mm.2', WIDTH, 4 * HIDDEN),
    ],
  },
  gemma4: {
    metadata: { 'clip.projector_type': 'gemma4v' },
    mean: 0,
    deviation: 1,
    weights: [
      patches('v.patch_embd.weight'),
      scaled('v.position_embd.weight', [2, 1280, HIDDEN], 0.5),
      ...blocks([
        ...['ln1', 'ln2', 'attn_post_norm', 'ffn_post_norm'].map((name) => norm(name)),
        ...['q', 'k', 'v', 'out'].map((part) => matrix(`attn_${part}`, HIDDEN, HIDDEN)),
        // Gemma 4 does not scale its scores by the length of a head.
        ...['q', 'k'].map((part) => norm(`attn_${part}_norm`, HIDDEN, HIDDEN ** -0.25)),
        matrix('ffn_gate', INNER, HIDDEN),
        matrix('ffn_up', INNER, HIDDEN),
        matrix('ffn_down', HIDDEN, INNER),
      ]),
      matrix('mm.input_projection', WIDTH, HIDDEN),
    ],
  },
};

export interface RandomProjectorOptions {
  /** Replaces keys. */
  metadata?: RandomModelOptions['metadata'];
  /** Replaces the shapes of tensors, outermost first. */
  shapes?: Record<string, number[]>;
}

/** The path of a tiny projector with seeded weights, for the random model of its architecture. */
export function randomProjector(architecture: VisionArchitecture, options: RandomProjectorOptions = {}) {
  const encoder = ENCODERS[architecture];
  const perChannel = (value: number) => ({
    type: GGUFValueType.ARRAY,
    subType: GGUFValueType.FLOAT32,
    value: [value, value, value],
  });
  const keys = {
    'general.architecture': 'clip',
    'general.type': 'mmproj',
    'clip.has_vision_encoder': true,
    'clip.use_gelu': true,
    'clip.vision.projection_dim': WIDTH,
    'clip.vision.image_size': 8 * PATCH,
    'clip.vision.patch_size': PATCH,
    'clip.vision.embedding_length': HIDDEN,
    'clip.vision.feed_forward_length': INNER,
    'clip.vision.block_count': LAYERS,
    'clip.vision.attention.head_count': 1,
    'clip.vision.attention.layer_norm_epsilon': 1e-6,
    ...encoder.metadata,
    ...options.metadata,
  };
  const metadata = {
    ...Object.fromEntries(Object.entries(keys).map(([key, value]) => [key, inferType(value)])),
    'clip.vision.image_mean': perChannel(encoder.mean),
    'clip.vision.image_std': perChannel(encoder.deviation),
  };
  const hash = createHash('sha256').update(JSON.stringify([metadata, options.shapes]));
  const tensors = encoder.weights.map(({ name, shape: usual, value }) => {
    const shape = options.shapes?.[name] ?? usual;
    const bytes = new Uint8Array(seededValues(name, shape).map(value).buffer);
    hash.update(bytes);
    return { name, shape, type: 'F32' as const, pieces: [bytes] };
  });

  const folder = join(ROOT, '.cache', 'random-models', hash.digest('hex').slice(0, 16));
  const path = join(folder, `mmproj-random-${architecture}.gguf`);
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    const partial = `${folder}.${randomUUID()}`;
    writeGguf(partial, metadata, tensors);
    renameSync(partial, path);
  }
  return path;
}

/** A tiny model that can see, whose greedy output depends on the picture. The two files lie in different folders. */
export async function randomVisionModel(architecture: VisionArchitecture, options: RandomModelOptions = {}) {
  return {
    model: await randomModel(architecture, { ...options, vision: true }),
    projector: randomProjector(architecture),
  };
}

/** The path of a tiny model in `folder`, with its projector beside it. */
export async function seeingModelIn(folder: string) {
  const { model, projector } = await randomVisionModel('qwen35');
  copyFileSync(model, join(folder, 'eye.gguf'));
  copyFileSync(projector, join(folder, 'mmproj-eye.gguf'));
  return join(folder, 'eye.gguf');
}
