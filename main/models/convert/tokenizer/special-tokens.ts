import type { ModelConfig } from '../formats/config.ts';
import { FILES } from '../formats/files.ts';
import { type Metadata, typed } from '../formats/gguf-writer.ts';
import type { Tokenizer, TokenizerSettings } from './schema.ts';

/** llama.cpp ends a reply at each of these without being told. */
const KNOWN_END_TOKENS = new Set([
  '</s>',
  '<|end|>',
  '<|endoftext|>',
  '<|end_of_text|>',
  '<|eom_id|>',
  '<|eot_id|>',
  '<|im_end|>',
]);

interface Sources {
  tokens: string[];
  tokenizer: Tokenizer;
  settings: TokenizerSettings;
  config: ModelConfig;
  /** The end tokens in generation_config.json. */
  endIds: number[];
}

/** Which tokens begin and end a text. The tokenizer's word counts first: config.json is often left from a base model. */
export function specialTokenMetadata({ tokens, tokenizer, settings, config, endIds }: Sources): Metadata {
  const idsOf = (text: string | null | undefined, fallbacks: number[] = []): number[] =>
    [text ? tokens.indexOf(text) : -1, ...fallbacks].filter((id) => id in tokens);

  if (settings.eos_token && !tokens.includes(settings.eos_token)) {
    throw new Error(
      `the end token ${JSON.stringify(settings.eos_token)} is not in the vocabulary. Correct "eos_token" in ${FILES.tokenizerConfig}.`,
    );
  }
  const leading = tokenizer.post_processor.find(({ single }) => single)?.single?.[0]?.SpecialToken?.id;
  const [begin] = idsOf(settings.bos_token ?? leading, config.bos_token_id);
  const [end, ...otherEnds] = new Set(idsOf(settings.eos_token, [...config.eos_token_id, ...endIds]));
  if (end === undefined) {
    throw new Error(
      `no file names the token that ends a reply. Set "eos_token" in ${FILES.tokenizerConfig}.`,
    );
  }
  const unknownEnds = otherEnds.filter((id) => !KNOWN_END_TOKENS.has(tokens[id] ?? ''));
  if (unknownEnds.length > 2) {
    throw new Error(
      'the model has more end tokens than GGUF can name. Keep at most three under "eos_token_id".',
    );
  }
  return {
    'tokenizer.ggml.bos_token_id': typed.uint32(begin),
    'tokenizer.ggml.eos_token_id': typed.uint32(end),
    'tokenizer.ggml.eot_token_id': typed.uint32(unknownEnds[0]),
    'tokenizer.ggml.eom_token_id': typed.uint32(unknownEnds[1]),
    'tokenizer.ggml.unknown_token_id': typed.uint32(idsOf(settings.unk_token)[0]),
    'tokenizer.ggml.padding_token_id': typed.uint32(idsOf(settings.pad_token, config.pad_token_id)[0]),
    'tokenizer.ggml.add_bos_token': typed.boolean(
      begin !== undefined && (settings.add_bos_token ?? leading !== undefined),
    ),
    'tokenizer.ggml.add_eos_token': typed.boolean(settings.add_eos_token),
  };
}

/** The mask token of a diffusion model; undefined for any other. */
export function findMask(sources: Pick<Sources, 'tokens' | 'settings' | 'config'>): number | undefined {
  const { tokens, settings, config } = sources;
  if (!config.diffusion) return undefined;
  const spelling = settings.mask_token ?? config.diffusion.mask;
  const [mask = tokens.indexOf(spelling)] = config.mask_token_id;
  if (mask in tokens) return mask;
  throw new Error(
    `the mask token, ${JSON.stringify(config.mask_token_id[0] ?? spelling)}, is not in the vocabulary. ` +
      `Set "mask_token_id" in ${FILES.config}.`,
  );
}
