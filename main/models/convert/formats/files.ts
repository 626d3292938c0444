import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { z } from 'zod';
import { formatBytes } from '../../../../contract/format.ts';
import { decodeText, type DecodedText } from '../../../support/decode.ts';
import { hasCode, messageOf } from '../../../support/errors.ts';
import { JsonNesting } from '../../../support/json-nesting.ts';

/** Every file that an import reads, apart from the weights. */
export const FILES = {
  config: 'config.json',
  generationConfig: 'generation_config.json',
  tokenizer: 'tokenizer.json',
  tokenizerConfig: 'tokenizer_config.json',
  specialTokens: 'special_tokens_map.json',
  chatTemplate: 'chat_template.jinja',
  shardIndex: 'model.safetensors.index.json',
} as const;

/** What a model that can see has besides. Its chat template may be in the last of these alone. */
export const PROCESSOR_FILES = {
  processor: 'processor_config.json',
  images: 'preprocessor_config.json',
  chatTemplate: 'chat_template.json',
} as const;

/** What an import reads in place of a missing tokenizer.json. */
export const SPLIT_TOKENIZER = {
  vocabulary: 'vocab.json',
  merges: 'merges.txt',
  addedTokens: 'added_tokens.json',
} as const;

/** A tokenizer.json of 260,000 tokens takes a quarter of this. */
const MAX_TEXT_BYTES = 128_000_000;
const MAX_JSON_DEPTH = 64;

const SINGLE_WEIGHTS = 'model.safetensors';
/** A hidden file is a Mac's note about another, and an adapter is not a whole model. */
const WEIGHTS = /^(?!\.|adapter_model\.)[^/]+\.safetensors$/;
const SHARD = /\d+-of-\d+\.safetensors$/;

/** Among a folder's files, the one that holds the whole model: by its usual name, or as the only one. */
export function singleWeightsIn(paths: string[]): string | undefined {
  if (paths.includes(SINGLE_WEIGHTS)) return SINGLE_WEIGHTS;
  const [only, ...others] = weightsIn(paths);
  // One shard is the whole model only if it says so, as in "00001-of-00001".
  const isPart = SHARD.test(only ?? '') && !/-of-0*1\./.test(only ?? '');
  return others.length === 0 && !isPart ? only : undefined;
}

export function weightsIn(paths: string[]): string[] {
  return paths.filter((path) => WEIGHTS.test(path));
}

/** Those of a repository's files that an import needs. Like transformers, it prefers one file to shards. */
export function filesToImport(repoPaths: string[]): string[] {
  const single = singleWeightsIn(repoPaths);
  const wanted = new Set<string>([
    ...Object.values(FILES).filter((file) => single === undefined || file !== FILES.shardIndex),
    ...Object.values(PROCESSOR_FILES),
    ...(repoPaths.includes(FILES.tokenizer) ? [] : Object.values(SPLIT_TOKENIZER)),
    ...(single === undefined
      ? weightsIn(repoPaths).filter((path) => path.startsWith('model') && SHARD.test(path))
      : [single]),
  ]);
  return repoPaths.filter((path) => wanted.has(path));
}

/** The text of a file that may be absent. Editors on Windows save UTF-16 and byte-order marks. */
export function readText(folder: string, file: string): string | undefined {
  const path = join(folder, file);
  let decoded: DecodedText;
  try {
    if (statSync(path).size > MAX_TEXT_BYTES) throw new Error(`it is over ${formatBytes(MAX_TEXT_BYTES)}`);
    decoded = decodeText(readFileSync(path));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw new Error(`${file} cannot be read (${messageOf(error)}).`, { cause: error });
  }
  // A wrong guess at one character would be written into the model, where nobody would see it.
  if (decoded.warnings.length > 0)
    throw new Error(`${file} is not UTF-8 text. Save it as UTF-8, or download it again.`);
  return decoded.text;
}

/** The value in a JSON file, or undefined if there is no such file. */
export function readJson(folder: string, file: string): unknown {
  const text = readText(folder, file);
  if (text === undefined) return undefined;
  refuseLfsPointer(file, text);
  refuseDeepJson(file, text);
  try {
    return JSON.parse(text);
  } catch (error) {
    const reason = messageOf(error).replaceAll(/\s+/g, ' ');
    throw new Error(`${file} is not valid JSON (${reason}). Correct it, or download it again.`, {
      cause: error,
    });
  }
}

/** A clone made without Git LFS holds a short note in place of each large file. */
export function refuseLfsPointer(file: string, start: string): void {
  if (start.startsWith('version ')) {
    throw new Error(`${file} is only a Git LFS pointer. Run "git lfs pull" in its folder to fetch it.`);
  }
}

export function refuseDeepJson(file: string, text: string): void {
  if (new JsonNesting(MAX_JSON_DEPTH).exceededBy(text)) {
    throw new Error(
      `${file} is damaged: it nests more than ${MAX_JSON_DEPTH} levels deep. Download it again.`,
    );
  }
}

/** Checks what was read from `file`, naming the first field that is wrong. */
export function validate<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  value: unknown,
): z.output<Schema> {
  if (value === undefined) throw new Error(`${file} is missing. Put it beside the weights.`);
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue?.path.length ? `"${issue.path.join('.')}" in ${file}` : file;
  throw new Error(
    `${field} is not usable (${issue?.message ?? 'invalid'}). Correct the file, or download it again.`,
  );
}
