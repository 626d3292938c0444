import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TOKEN_TYPE } from '../../main/models/convert/tokenizer/vocabulary.ts';
import { llamaFixtures } from './llama-source.ts';
import type { RandomArchitecture } from './random-model-layouts.ts';
import { BYTE_TOKENS } from './random-model-values.ts';

/** Ids 0 to 255 are the bytes, so a text has one token for each byte. The special tokens follow. */
export interface RandomVocabulary {
  tokenizer: { model: string; pre: string };
  tokens: { text: string; type: number }[];
  bos: string;
  eos: string;
  addBos: boolean;
  chatTemplate: () => string;
  pictureMarkers?: string[];
}

const ofType = (type: number, texts: string[]) => texts.map((text) => ({ text, type }));
const realTemplate = (name: string) => () =>
  readFileSync(join(llamaFixtures(), 'templates', `${name}.jinja`), 'utf8');

const CHATML: RandomVocabulary = {
  tokenizer: { model: 'gpt2', pre: 'qwen2' },
  tokens: [
    ...ofType(TOKEN_TYPE.normal, BYTE_TOKENS),
    ...ofType(TOKEN_TYPE.control, ['<|im_start|>', '<|im_end|>', '<s>']),
  ],
  bos: '<s>',
  eos: '<|im_end|>',
  addBos: false,
  chatTemplate: () =>
    "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}{% endfor %}" +
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}",
};

const QWEN_35: RandomVocabulary = {
  tokenizer: { model: 'gpt2', pre: 'qwen35' },
  tokens: [
    ...ofType(TOKEN_TYPE.normal, BYTE_TOKENS),
    ...ofType(TOKEN_TYPE.control, ['<|im_start|>', '<|im_end|>', '<|endoftext|>']),
    ...ofType(TOKEN_TYPE.userDefined, ['<think>', '</think>', '<tool_call>', '</tool_call>']),
    ...ofType(TOKEN_TYPE.userDefined, ['<tool_response>', '</tool_response>']),
  ],
  bos: '<|endoftext|>',
  eos: '<|im_end|>',
  addBos: false,
  chatTemplate: realTemplate('Qwen3.5-4B'),
  pictureMarkers: ['<|vision_start|>', '<|image_pad|>', '<|vision_end|>'],
};

/** Gemma spells a space as SentencePiece does, and has a fallback token for a byte that is no character. */
function gemmaByte(byte: number) {
  if (byte === 0x0a || (byte >= 0x20 && byte < 0x7f)) {
    return { text: String.fromCharCode(byte).replace(' ', '▁'), type: TOKEN_TYPE.normal };
  }
  return { text: `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`, type: TOKEN_TYPE.byte };
}

const GEMMA_4: RandomVocabulary = {
  tokenizer: { model: 'gemma4', pre: 'gemma4' },
  tokens: [
    ...Array.from({ length: 256 }, (_, byte) => gemmaByte(byte)),
    ...ofType(TOKEN_TYPE.control, [
      '<bos>',
      '<eos>',
      '<|turn>',
      '<turn|>',
      '<|think|>',
      '<|tool>',
      '<tool|>',
    ]),
    ...ofType(TOKEN_TYPE.userDefined, ['<|channel>', '<channel|>', '<|tool_call>', '<tool_call|>']),
    ...ofType(TOKEN_TYPE.userDefined, ['<|tool_response>', '<tool_response|>', '<|"|>']),
  ],
  bos: '<bos>',
  eos: '<turn|>',
  addBos: true,
  chatTemplate: realTemplate('google-gemma-4-31B-it'),
  pictureMarkers: ['<|image>', '<|image|>', '<image|>'],
};

/** The catalogue's architectures have their real models' special tokens and chat templates. */
const VOCABULARIES: Partial<Record<RandomArchitecture, RandomVocabulary>> = {
  qwen35: QWEN_35,
  qwen35moe: QWEN_35,
  gemma4: GEMMA_4,
};

export function vocabularyOf(
  architecture: RandomArchitecture,
  hasMask = false,
  hasVision = false,
): RandomVocabulary {
  const vocabulary = VOCABULARIES[architecture] ?? CHATML;
  const mask = ofType(TOKEN_TYPE.control, hasMask ? ['<|mask|>'] : []);
  const markers = ofType(TOKEN_TYPE.control, (hasVision && vocabulary.pictureMarkers) || []);
  return { ...vocabulary, tokens: [...vocabulary.tokens, ...mask, ...markers] };
}
