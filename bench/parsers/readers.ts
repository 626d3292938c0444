import { createReadStream, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';

type Read = (path: string) => unknown;

const TOKEN_LENGTH = 4;

/** Gives the file's text to `push` a token at a time. */
function streaming(push: (piece: string) => unknown): Read {
  return (path) => {
    const text = readFileSync(path, 'utf8');
    for (let at = 0; at < text.length; at += TOKEN_LENGTH) push(text.slice(at, at + TOKEN_LENGTH));
  };
}

async function callReader(title: string): Promise<Read> {
  const parser = (await import('../../tests/faults/support/calls.ts')).parserOf(title);
  return (path) => {
    let json = '';
    streaming((piece) => (json += parser.push(piece).calls[0]?.arguments ?? ''))(path);
    JSON.parse(json);
  };
}

/** Each loads its parser and nothing else, before the clock starts. */
export const READERS = {
  async preset(): Promise<Read> {
    const { readPreset } = await import('../../main/settings/presets/import/read-preset.ts');
    return (path) => readPreset('preset', readFileSync(path));
  },
  async chats(): Promise<Read> {
    const { readChats } = await import('../../main/workspace/exchange/import-sources.ts');
    return async (path) => {
      const chats = readChats(createReadStream(path));
      while (!(await chats.next()).done);
    };
  },
  safetensors: async (): Promise<Read> =>
    (await import('../../main/models/convert/formats/safetensors.ts')).readSafetensors,
  async tokenizer(): Promise<Read> {
    const { readJson } = await import('../../main/models/convert/formats/files.ts');
    return (path) => readJson(dirname(path), basename(path));
  },
  gguf: async (): Promise<Read> => (await import('../../main/gguf/check.ts')).checkGguf,
  async text(): Promise<Read> {
    const { StopStrings } = await import('../../main/engine/process/formats/reply/stop-strings.ts');
    const { ReasoningSplitter } = await import('../../main/engine/process/formats/reasoning.ts');
    const stops = new StopStrings(['\nUser:', '\nObservation:', '<|end|>', 'thin ice']);
    const splitter = new ReasoningSplitter({ open: '<think>', close: '</think>' }, '');
    return streaming((piece) => splitter.push(stops.push(piece)));
  },
  'Hermes and Qwen': (): Promise<Read> => callReader('Hermes and Qwen'),
  'Gemma 4': (): Promise<Read> => callReader('Gemma 4'),
  'Qwen3-Coder': (): Promise<Read> => callReader('Qwen3-Coder'),
};

export type ReaderName = keyof typeof READERS;
