import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { formatHubReference, parseHubReference } from '../../main/models/reference.ts';
import { expandPath, unquote } from '../../main/support/paths.ts';
import { fileWith } from './fixtures.ts';

test.each([
  ['hf:Acme/tiny-1.5B', 'hf:Acme/tiny-1.5B'],
  ['hf://acme/tiny:q4_k_m', 'hf:acme/tiny:q4_k_m'],
  ['hf:acme/tiny@refs/pr/2:Q8_0', 'hf:acme/tiny@refs/pr/2:Q8_0'],
  ['hf:acme/tiny@main', 'hf:acme/tiny'],
  ['acme/tiny:Q8_0', 'hf:acme/tiny:Q8_0'],
  ['hf.co/acme/tiny:Q8_0', 'hf:acme/tiny:Q8_0'],
  ['https://huggingface.co/acme/tiny/', 'hf:acme/tiny'],
  ['hf:https://huggingface.co/acme/tiny#usage', 'hf:acme/tiny'],
  ['https://huggingface.co/acme/tiny/tree/main', 'hf:acme/tiny'],
  ['https://huggingface.co/acme/tiny/blob/v2/README.md', 'hf:acme/tiny@v2'],
  ['https://huggingface.co/acme/tiny/resolve/main/q4/a%20b.gguf?download=true', 'hf:acme/tiny:q4/a b.gguf'],
  ['https://huggingface.co/acme/tiny/blob/v1+x/100%.gguf', 'hf:acme/tiny@v1+x:100%.gguf'],
  ['https://huggingface.co/acme/tiny?show_file_info=a.gguf', 'hf:acme/tiny:a.gguf'],
])('reads %s as %s', (text, expected) => {
  const reference = parseHubReference(text);
  expect(reference && formatHubReference(reference)).toBe(expected);
  expect(parseHubReference(expected)).toEqual(reference);
});

test.each([
  'tiny',
  'acme/tiny.gguf',
  './acme/tiny',
  '/acme/tiny',
  '~/tiny',
  'a/b/c',
  'tests/tiny',
  'C:\\tiny',
])('leaves %s to be read as a name or a path', (text) => expect(parseHubReference(text)).toBeNull());

test.each(['hf:', 'hf:tiny', 'hf:../tiny', 'hf:acme/..', 'hf:acme/tiny:', 'https://example.com/a.gguf'])(
  'says how to write %s',
  (text) => expect(() => parseHubReference(text)).toThrow('Write hf:owner/repo'),
);

test('takes a path as it is typed, pasted or dropped', () => {
  const path = fileWith('my model.gguf', '');
  expect(expandPath('~/a.gguf')).toBe(join(homedir(), 'a.gguf'));
  expect(expandPath('models/a.gguf')).toBe(resolve('models', 'a.gguf'));
  expect(expandPath(pathToFileURL(path).href)).toBe(path);
  expect(expandPath(unquote(` "${path}"\n`))).toBe(path);
  expect(expandPath(unquote(`'${path}'`))).toBe(path);
  if (process.platform !== 'win32') expect(expandPath(path.replaceAll(' ', '\\ '))).toBe(path);
});
