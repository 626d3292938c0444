import { writeFileSync } from 'node:fs';
import { typed, writeGguf } from '../../main/models/convert/formats/gguf-writer.ts';
import { chatGptExport } from '../../tests/workspace/exchange/chatgpt-export.ts';
import { WRITERS } from '../../tests/faults/support/calls.ts';
import { safetensorsOf } from '../../tests/models/convert/support/safetensors.ts';
import type { ReaderName } from './readers.ts';

export interface Case {
  name: string;
  reader: ReaderName;
  /** How many of `unit` an everyday input has. */
  usual: number;
  unit: string;
  write: (path: string, count: number) => void;
  /** What is wrong with the input that it must refuse. */
  excess: string;
  writeExcess: (path: string) => void;
}

const SENTENCE = 'Gesso is brushed on in thin coats, and each is sanded before the next. ';

const prose = (tokens: number): string => ''.padEnd(4 * tokens, SENTENCE);
const numbers = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const brackets = (depth: number): string => '['.repeat(depth) + ']'.repeat(depth);

function textCase(
  fields: Omit<Case, 'write' | 'writeExcess'>,
  text: (count: number) => string | Uint8Array,
  excess: () => string | Uint8Array,
): Case {
  return {
    ...fields,
    write: (path, count) => writeFileSync(path, text(count)),
    writeExcess: (path) => writeFileSync(path, excess()),
  };
}

const PRESET = { reader: 'preset', usual: 2000, unit: 'tokens of prompt', excess: '100,000 levels' } as const;

function writeModel(path: string, tokens: number, tensors: number): void {
  const metadata = {
    'general.architecture': typed.string('llama'),
    'tokenizer.ggml.tokens': typed.strings(numbers(tokens).map((token) => `t${token}`)),
  };
  const tensor = { shape: [1], type: 'F32' as const, pieces: [new Uint8Array(4)] };
  writeGguf(
    path,
    metadata,
    numbers(tensors).map((index) => ({ ...tensor, name: `blk.${index}.weight` })),
  );
}

export const CASES: Case[] = [
  textCase(
    { ...PRESET, name: 'Preset, JSON' },
    (count) =>
      JSON.stringify({ gessoPreset: 1, name: 'A', settings: { top_k: 4 }, systemPrompt: prose(count) }),
    () => `{"gessoPreset": ${brackets(100_000)}}`,
  ),
  textCase(
    { ...PRESET, name: 'Preset, YAML', usual: 40, unit: 'keys' },
    (count) => ['temperature: 0.7', ...numbers(count - 1).map((index) => `key_${index}: 1`)].join('\n'),
    () => `temperature: ${brackets(100_000)}`,
  ),
  textCase(
    { ...PRESET, name: 'Preset, Modelfile', excess: 'over 1 MiB' },
    (count) => `FROM llama\nPARAMETER temperature 0.7\nSYSTEM """${prose(count)}"""\n`,
    () => `FROM llama\nSYSTEM """${prose(300_000)}"""\n`,
  ),
  textCase(
    {
      name: 'Chat import',
      reader: 'chats',
      usual: 300,
      unit: 'chats of 20 messages',
      excess: '1,000,000 levels',
    },
    (count) => chatGptExport(count, 20),
    () => `[{"mapping": ${brackets(1_000_000)}}]`,
  ),
  textCase(
    { name: 'Safetensors', reader: 'safetensors', usual: 400, unit: 'tensors', excess: '1,000,000 levels' },
    (count) => {
      const tensor = { dtype: 'F32', shape: [1, 1], bytes: new Uint8Array(4) };
      return safetensorsOf(new Map(numbers(count).map((index) => [`model.layers.${index}.weight`, tensor])));
    },
    () =>
      Buffer.concat([
        new Uint8Array(new BigUint64Array([2_000_000n]).buffer),
        Buffer.from(brackets(1_000_000)),
      ]),
  ),
  textCase(
    {
      name: 'tokenizer.json',
      reader: 'tokenizer',
      usual: 50_000,
      unit: 'tokens',
      excess: '1,000,000 levels',
    },
    (count) => {
      const vocab = Object.fromEntries(numbers(count).map((token) => [`t${token}`, token]));
      return JSON.stringify({ model: { vocab, merges: numbers(count).map((token) => `t ${token}`) } });
    },
    () => brackets(1_000_000),
  ),
  {
    name: 'GGUF check',
    reader: 'gguf',
    usual: 150_000,
    unit: 'tokens',
    write: (path, count) => writeModel(path, count, count / 375),
    excess: '70,000 tensors',
    writeExcess: (path) => writeModel(path, 1, 70_000),
  },
  textCase(
    {
      name: 'Stops and reasoning',
      reader: 'text',
      usual: 4000,
      unit: 'tokens',
      excess: 'endless white space',
    },
    (count) => `<think>${prose(count / 2)}</think>${prose(count / 2)}`,
    () => `<think>So${'\n'.repeat(1_000_000)}`,
  ),
  ...(['Hermes and Qwen', 'Gemma 4', 'Qwen3-Coder'] as const).map((title) =>
    textCase(
      { name: `Tool call, ${title}`, reader: title, usual: 2000, unit: 'tokens', excess: '1,000 levels' },
      (count) =>
        WRITERS[title]({
          text: prose(count / 2),
          data: numbers(count / 2).map((index) => 100 + (index % 900)),
        }),
      () => WRITERS[title]({ text: '', data: JSON.parse(brackets(1000)) as unknown[] }),
    ),
  ),
];
