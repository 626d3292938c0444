import { basename, dirname } from 'node:path';
import { GGMLFileQuantizationType, GGUF_QUANT_RE } from '@huggingface/gguf';
import type { Model } from '../../contract/models.ts';
import type { GgufSummary } from '../gguf/check.ts';
import { stemOf } from '../gguf/split.ts';

const QUANTIZATION = new RegExp(`(?<![a-z0-9])(?<label>${GGUF_QUANT_RE.source}|FP16|FP32)(?![a-z0-9])`, 'gi');

/** File names that say nothing of the model: converters' defaults, and the hashes under which caches keep files. */
const ANONYMOUS = /^(|model|ggml-model|(sha256-)?[0-9a-f]{40,})$/;

type Named = Pick<GgufSummary, 'path' | 'title' | 'fileType'>;
type Facts = Omit<
  Model,
  'name' | 'path' | 'source' | 'managed' | 'problem' | 'foundIn' | 'load' | 'vision' | 'projector'
>;

/** The quantisation that a file's name or folder states, such as `Q4_K_M` or `UD-IQ2_XS`. */
export function quantizationIn(path: string): string | undefined {
  return [...stemOf(path).matchAll(QUANTIZATION)].at(-1)?.groups?.label?.toUpperCase();
}

/** The name comes first, as publishers have mixes of their own for which llama.cpp has no number. */
export function quantizationOf({ path, fileType }: Named): string {
  return quantizationIn(basename(path)) ?? GGMLFileQuantizationType[fileType ?? -1] ?? 'unknown';
}

export function slug(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}._]+/gu, '-')
    .replace(/^[-._]+|[-._]+$/g, '');
}

function baseName({ path, title }: Named): string {
  const candidates = [stemOf(basename(path)), title ?? '', basename(dirname(path)).replace(/-gguf$/i, '')];
  return (
    candidates.map((text) => slug(text.replace(QUANTIZATION, ''))).find((name) => !ANONYMOUS.test(name)) ??
    'model'
  );
}

/** The shortest free name: `qwen3-4b`, then `qwen3-4b-q8_0`, then `qwen3-4b-q8_0-2`. */
export function chooseName(summary: Named, taken: Set<string>, base = baseName(summary)): string {
  const qualified = `${base}-${slug(quantizationOf(summary))}`;
  let name = taken.has(base) ? qualified : base;
  for (let number = 2; taken.has(name); number++) name = `${qualified}-${number}`;
  return name;
}

/** What the library shows of a file. */
export function factsOf(summary: GgufSummary): Facts {
  const { bytes, architecture, family, parameters, trainedContextLength, pooling } = summary;
  const quantization = quantizationOf(summary);
  return {
    bytes,
    architecture,
    family,
    parameters,
    trainedContextLength,
    quantization,
    embeds: pooling !== undefined,
  };
}
