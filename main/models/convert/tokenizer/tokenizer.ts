import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelConfig } from '../formats/config.ts';
import { FILES, readText } from '../formats/files.ts';
import { type Metadata, typed } from '../formats/gguf-writer.ts';
import { byteLevelMetadata } from './byte-level.ts';
import { readTokenizer, readTokenizerSettings, type TokenizerSettings } from './schema.ts';
import { sentencePieceMetadata } from './sentencepiece.ts';
import { findMask, specialTokenMetadata } from './special-tokens.ts';
import { readSplitTokenizer } from './split-files.ts';
import { buildVocabulary, TOKEN_TYPE } from './vocabulary.ts';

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

/** As in transformers, the template's own file wins over tokenizer_config.json. */
function chatTemplateMetadata(folder: string, settings: TokenizerSettings): Metadata {
  const given =
    readText(folder, FILES.chatTemplate)?.replaceAll('\r\n', '\n') ?? settings.chat_template ?? [];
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
