import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { ModelConfig } from '../formats/config.ts';
import { FILES, PROCESSOR_FILES, readJson, readText, SPLIT_TOKENIZER, validate } from '../formats/files.ts';
import { typed, type Metadata } from '../formats/gguf-writer.ts';
import { byteLevelMetadata, QWEN2 } from './byte-level.ts';
import {
  readTokenizer,
  readTokenizerSettings,
  vocab,
  type Tokenizer,
  type TokenizerSettings,
} from './schema.ts';
import { sentencePieceMetadata } from './sentencepiece.ts';
import { findMask, specialTokenMetadata } from './special-tokens.ts';
import { buildVocabulary, TOKEN_TYPE } from './vocabulary.ts';

const mergeList = z.array(z.string().regex(/^[^ ]+ [^ ]+$/, 'expected two tokens on each line'));

/** Everything that GGUF keeps under "tokenizer". `endIds` are the end tokens in generation_config.json. */
export function tokenizerMetadata(folder: string, config: ModelConfig, endIds: number[]): Metadata {
  const settings = readTokenizerSettings(folder);
  const split = existsSync(join(folder, FILES.tokenizer)) ? undefined : readSplitTokenizer(folder, settings);
  const tokenizer = split ?? readTokenizer(folder);
  const vocabulary = buildVocabulary(tokenizer, settings, config.sizes.vocabulary);
  const mask = findMask({ tokens: vocabulary.tokens, settings, config });
  // Text that spells the mask must never become a gap.
  if (mask !== undefined) vocabulary.types[mask] = TOKEN_TYPE.control;
  return {
    ...(tokenizer.model.byte_fallback
      ? sentencePieceMetadata(tokenizer, settings, vocabulary)
      : byteLevelMetadata(tokenizer)),
    'tokenizer.ggml.tokens': typed.strings(vocabulary.tokens),
    'tokenizer.ggml.token_type': typed.int32s(vocabulary.types),
    ...specialTokenMetadata({ tokens: vocabulary.tokens, tokenizer, settings, config, endIds }),
    'tokenizer.ggml.mask_token_id': typed.uint32(mask),
    ...chatTemplateMetadata(folder, settings),
  };
}

function readProcessorTemplate(folder: string): string | undefined {
  const file = PROCESSOR_FILES.chatTemplate;
  return validate(file, z.object({ chat_template: z.string().optional() }), readJson(folder, file) ?? {})
    .chat_template;
}

/** As in transformers, the template's own file wins over tokenizer_config.json. */
function chatTemplateMetadata(folder: string, settings: TokenizerSettings): Metadata {
  const given =
    readText(folder, FILES.chatTemplate)?.replaceAll('\r\n', '\n') ??
    settings.chat_template ??
    readProcessorTemplate(folder) ??
    [];
  const templates = typeof given === 'string' ? [{ name: 'default', template: given }] : given;
  const metadata: Metadata = {};
  const names: string[] = [];
  for (const { name, template } of templates) {
    if (template.trim() === '') continue;
    const key = name.replaceAll(/\W/g, '_');
    if (key !== 'default') names.push(key);
    metadata[key === 'default' ? 'tokenizer.chat_template' : `tokenizer.chat_template.${key}`] =
      typed.string(template);
  }
  return { ...metadata, 'tokenizer.chat_templates': typed.strings(names.length > 0 ? names : null) };
}

/**
 * The tokenizer of a model that has no tokenizer.json; undefined unless it is Qwen's.
 * These files do not say how text is split into words: only the tokenizer's class does.
 */
function readSplitTokenizer(folder: string, settings: TokenizerSettings): Tokenizer | undefined {
  if (!settings.tokenizer_class?.startsWith('Qwen2Tokenizer')) return undefined;
  const { vocabulary, merges, addedTokens } = SPLIT_TOKENIZER;
  const tokens = readJson(folder, vocabulary);
  if (tokens === undefined) {
    throw new Error(`${FILES.tokenizer} is missing, and so is ${vocabulary}. Put one beside the weights.`);
  }
  const lines = readText(folder, merges)
    ?.replace(/^#version.*/, '')
    .split(/\r?\n/)
    .filter(Boolean);
  const added = validate(addedTokens, vocab, readJson(folder, addedTokens) ?? {});
  return {
    added_tokens: Array.from(added, ([content, id]) => ({ content, id, special: false })),
    normalizer: [],
    pre_tokenizer: [
      { type: 'Split', behavior: 'Isolated', pattern: { Regex: QWEN2 } },
      { type: 'ByteLevel', use_regex: false },
    ],
    post_processor: [],
    model: {
      vocab: validate(vocabulary, vocab, tokens),
      merges: validate(merges, mergeList, lines),
      byte_fallback: false,
      ignore_merges: false,
    },
  };
}
