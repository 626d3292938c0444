import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { GGUFValueType } from '@huggingface/gguf';
import { typed, writeGguf, type Metadata } from '../../main/models/convert/formats/gguf-writer.ts';
import { hasCode } from '../../main/support/errors.ts';
import { ROOT } from '../../main/support/installation.ts';
import {
  ARCHITECTURES,
  mtpHead,
  perLayerEmbeddings,
  WIDTH,
  type RandomArchitecture,
  type Weight,
} from './random-model-layouts.ts';
import { seededValues } from './random-model-values.ts';
import { vocabularyOf } from './random-model-vocabularies.ts';

export interface RandomModelOptions {
  /** By default ChatML, or the real one of an architecture in the catalogue; null for none. */
  chatTemplate?: string | null;
  addBos?: boolean;
  /** Replaces keys, as in `{ 'general.architecture': 'unknown' }`. Whole numbers become uint32; null removes a key. */
  metadata?: Record<string, string | number | number[] | boolean | null>;
  /** Splits the model over this many files. The path given back is the first. */
  parts?: number;
  /** Makes every logit NaN. */
  nanLogits?: boolean;
  /** Adds a mask token to the vocabulary. */
  mask?: boolean;
  /** Adds the tokens that mark a picture, in Qwen3.5 and Gemma 4. */
  vision?: boolean;
  /** Keeps only the first of its two layers. */
  shallow?: boolean;
  /** Uses the token embeddings as the output head. */
  tied?: boolean;
  /** Adds a multi-token prediction head to a Qwen3.5. It changes no logit, and its drafts are right only by chance. */
  mtp?: boolean;
  /** The names of further tensors, which the architecture has no use for. */
  spare?: string[];
}

/**
 * The path of a tiny GGUF with seeded weights. Its greedy output is printable ASCII that never ends by itself,
 * and depends on the whole context. The file is shared between tests: copy it before changing it.
 */
export async function randomModel(architecture: RandomArchitecture, options: RandomModelOptions = {}) {
  const metadata = metadataOf(architecture, options);
  const tensors = weightsOf(architecture, options).map(({ name, shape, value }) => ({
    name,
    shape,
    type: 'F32' as const,
    pieces: [new Uint8Array(seededValues(name, shape).map(value).buffer)],
  }));
  const { parts = 1 } = options;

  // Named by content, so that no change to this file meets a stale model.
  const hash = createHash('sha256').update(JSON.stringify([metadata, parts, ...(options.spare ?? [])]));
  for (const { pieces } of tensors) hash.update(Buffer.concat(pieces));
  const folder = join(ROOT, '.cache', 'random-models', hash.digest('hex').slice(0, 16));
  const pathOf = (part: number) =>
    join(
      folder,
      parts === 1 ? `random-${architecture}.gguf` : `m-${padded(part + 1)}-of-${padded(parts)}.gguf`,
    );

  await mkdir(folder, { recursive: true });
  for (let part = 0; part < parts; part++) {
    if (existsSync(pathOf(part))) continue;
    const partial = `${folder}.${randomUUID()}`;
    writeGguf(
      partial,
      { ...(part === 0 && metadata), ...(parts > 1 && splitMetadata(part, parts, tensors.length)) },
      tensors.filter((_, index) => index % parts === part),
    );
    // Unlike a rename, this never replaces the file under another test process that has just made and loaded it.
    await link(partial, pathOf(part)).catch((error: unknown) => {
      if (!hasCode(error, 'EEXIST')) throw error;
    });
    await rm(partial);
  }
  return pathOf(0);
}

function weightsOf(
  architecture: RandomArchitecture,
  { nanLogits, mask, vision, shallow, tied, mtp, spare = [] }: RandomModelOptions,
): Weight[] {
  const { length } = vocabularyOf(architecture, mask, vision).tokens;
  const shape = [length, WIDTH];
  const printable = (token: number) => token >= 0x20 && token < 0x7f;
  // The other tokens keep a logit of zero, far below the best.
  const output = (random: number, index: number) => (printable(Math.floor(index / WIDTH)) ? random / 2 : 0);
  return [
    { name: 'token_embd.weight', shape, value: (random) => random / 8 },
    ...ARCHITECTURES[architecture].weights.filter(({ name }) => !shallow || !name.startsWith('blk.1.')),
    ...(mtp ? mtpHead(architecture).weights : []),
    ...(architecture === 'gemma4' ? [perLayerEmbeddings(length)] : []),
    ...(tied ? [] : [{ name: 'output.weight', shape, value: nanLogits ? () => NaN : output }]),
    ...spare.map((name) => ({ name, shape: [1, WIDTH], value: () => 0 })),
  ];
}

function metadataOf(architecture: RandomArchitecture, options: RandomModelOptions): Metadata {
  const vocabulary = vocabularyOf(architecture, options.mask, options.vision);
  const { chatTemplate = vocabulary.chatTemplate(), addBos = vocabulary.addBos, metadata = {} } = options;
  const tokens = vocabulary.tokens.map(({ text }) => text);
  const own = Object.entries({
    ...ARCHITECTURES[architecture].metadata,
    ...(options.shallow && { block_count: 1 }),
    ...(options.mtp && mtpHead(architecture).metadata),
  });
  return {
    'general.architecture': typed.string(architecture),
    'general.name': typed.string(`random-${architecture}`),
    'general.file_type': typed.uint32(0),
    ...Object.fromEntries(own.map(([key, value]) => [`${architecture}.${key}`, inferType(value)])),
    'tokenizer.ggml.model': typed.string(vocabulary.tokenizer.model),
    'tokenizer.ggml.pre': typed.string(vocabulary.tokenizer.pre),
    'tokenizer.ggml.tokens': typed.strings(tokens),
    'tokenizer.ggml.token_type': typed.int32s(vocabulary.tokens.map(({ type }) => type)),
    'tokenizer.ggml.merges': typed.strings([]),
    'tokenizer.ggml.bos_token_id': typed.uint32(tokens.indexOf(vocabulary.bos)),
    'tokenizer.ggml.eos_token_id': typed.uint32(tokens.indexOf(vocabulary.eos)),
    'tokenizer.ggml.mask_token_id': typed.uint32(options.mask ? tokens.indexOf('<|mask|>') : null),
    'tokenizer.ggml.add_bos_token': typed.boolean(addBos),
    'tokenizer.chat_template': typed.string(chatTemplate),
    ...Object.fromEntries(Object.entries(metadata).map(([key, value]) => [key, inferType(value)])),
  };
}

export function inferType(value: string | number | boolean | number[] | boolean[] | null) {
  if (Array.isArray(value)) {
    const subType = typeof value[0] === 'boolean' ? GGUFValueType.BOOL : GGUFValueType.INT32;
    return { type: GGUFValueType.ARRAY, subType, value: value as number[] };
  }
  if (typeof value === 'number') return Number.isInteger(value) ? typed.uint32(value) : typed.float32(value);
  return typeof value === 'boolean' ? typed.boolean(value) : typed.string(value);
}

function splitMetadata(part: number, parts: number, tensorCount: number): Metadata {
  return {
    'split.no': { type: GGUFValueType.UINT16, value: part },
    'split.count': { type: GGUFValueType.UINT16, value: parts },
    'split.tensors.count': typed.int32(tensorCount),
  };
}

function padded(part: number) {
  return String(part).padStart(5, '0');
}
