import { basename, dirname, join } from 'node:path';
import { formatCount } from '../../../contract/format.ts';
import type { Checkpoint } from './formats/checkpoint.ts';
import type { ModelConfig } from './formats/config.ts';
import { Q8_0_BLOCK, type Quantization, type TargetType } from './formats/encodings.ts';
import { FILES } from './formats/files.ts';
import type { Metadata, Tensor } from './formats/gguf-writer.ts';
import { EMBEDDING, type Module, OUTPUT, OUTPUT_NORM } from './formats/layouts.ts';
import type { StoredTensor } from './formats/safetensors.ts';

/** A tensor that the checkpoint must hold. */
export interface Part extends Partial<Pick<PlannedTensor, 'headRows'>> {
  source: string;
  target: string;
  shape: number[];
  /** A matrix that llama.cpp reads only as F32. */
  exact?: true;
}

/** A module's weight, and its bias. */
export function biased(source: string, target: string, ...shape: number[]): Part[] {
  return [
    { source: `${source}.weight`, target: `${target}.weight`, shape },
    { source: `${source}.bias`, target: `${target}.bias`, shape: shape.slice(0, 1) },
  ];
}

/** What becomes of one tensor of the checkpoint. */
export interface PlannedTensor {
  source: string;
  stored: StoredTensor;
  target: string;
  type: TargetType;
  /** The rows in each head, if they are to be interleaved. */
  headRows: number | undefined;
}

/** Older checkpoints store the rope frequencies, which follow from config.json. */
const DERIVED = '.rotary_emb.inv_freq';

/** Matches the checkpoint to its parts, so that whatever is wrong is found before a byte is written. */
export function planParts(
  parts: Part[],
  checkpoint: Checkpoint,
  quantization: Quantization,
): PlannedTensor[] {
  const plan = parts.map(({ source, target, shape, headRows, exact }) => ({
    source,
    stored: find(checkpoint, source, shape),
    target,
    type: exact ? 'F32' : typeFor(source, shape, quantization),
    headRows,
  }));
  refuseLeftovers(checkpoint, plan);
  return plan;
}

/** The plan for a model that has a layout. */
export function planTensors(
  config: ModelConfig,
  checkpoint: Checkpoint,
  quantization: Quantization,
): PlannedTensor[] {
  const parts = modulesOf(config, checkpoint).flatMap((module) => {
    const shape = module.shape.map((size) => config.sizes[size]);
    const part = (suffix: string, expected: number[]): Part => ({
      source: module.source + suffix,
      target: module.target + suffix,
      shape: expected,
      headRows: module.interleaveHeads && config.sizes.head,
    });
    const biased = typeof module.bias === 'string' ? config[module.bias] : module.bias;
    return [part('.weight', shape), ...(biased ? [part('.bias', shape.slice(0, 1))] : [])];
  });
  return planParts(parts, checkpoint, quantization);
}

function modulesOf(config: ModelConfig, checkpoint: Checkpoint): Module[] {
  const blocks = Array.from({ length: config.num_hidden_layers }, (_, block) =>
    config.layout.block.map((module) => ({
      ...module,
      source: `model.layers.${String(block)}.${module.source}`,
      target: `blk.${String(block)}.${module.target}`,
    })),
  );
  // Without an output matrix llama.cpp uses the embeddings, which is right only for a tied model.
  const tied = config.tie_word_embeddings && !checkpoint.has(`${OUTPUT.source}.weight`);
  return [EMBEDDING, ...blocks.flat(), OUTPUT_NORM, ...(tied ? [] : [OUTPUT])];
}

const MISMATCH = 'Check that all the files come from the same model.';

function find(checkpoint: Checkpoint, name: string, shape: number[]): StoredTensor {
  const stored = checkpoint.get(name);
  if (!stored) throw new Error(`the weights lack ${name}, which ${FILES.config} calls for. ${MISMATCH}`);
  const [actual, expected] = [stored.shape.join(' x '), shape.join(' x ')];
  if (actual !== expected) {
    throw new Error(`${name} is ${actual}, but ${FILES.config} calls for ${expected}. ${MISMATCH}`);
  }
  return stored;
}

function typeFor(name: string, [, columns]: number[], quantization: Quantization): TargetType {
  // llama.cpp computes with norms and biases in F32 only.
  if (columns === undefined) return 'F32';
  if (quantization === 'Q8_0' && columns % Q8_0_BLOCK !== 0) {
    throw new Error(
      `${name} has rows of ${formatCount(columns, 'value')}, and Q8_0 needs a multiple of ${String(Q8_0_BLOCK)}. ` +
        'Import it as F16.',
    );
  }
  return quantization;
}

/** A model with a part dropped would load, and then answer wrongly. */
function refuseLeftovers(checkpoint: Checkpoint, plan: PlannedTensor[]): void {
  const used = new Set(plan.map(({ source }) => source));
  const leftovers = [...checkpoint.keys()].filter((name) => !used.has(name) && !name.endsWith(DERIVED));
  const [first] = leftovers;
  if (first !== undefined) {
    throw new Error(
      `the weights hold ${formatCount(leftovers.length, 'tensor')} that ${FILES.config} has no place for, ` +
        `such as ${first}. ${MISMATCH}`,
    );
  }
}

export interface Conversion {
  folder: string;
  destination: string;
  quantization: Quantization;
  /** The model's name, for its metadata and for errors. */
  name: string;
}

/** Where a conversion writes the projector of a model that can see. It is named for the model's file, but is always F16. */
export function projectorBeside(destination: string): string {
  return join(dirname(destination), `mmproj-${basename(destination).replace(/-Q8_0\.gguf$/, '-F16.gguf')}`);
}

/** All that a GGUF will hold, checked before any of it is written. */
export interface Blueprint {
  metadata: Metadata;
  /** Tensors that follow from config.json alone. */
  computed: Tensor[];
  plan: PlannedTensor[];
  /** The second GGUF of a model that can see. */
  projector?: Blueprint;
}
