import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesAt, pathsOf, roleByName } from '../../main/gguf/model-files.ts';
import { folderWith } from '../models/fixtures.ts';
import { sketch } from './drafter-files.ts';

test.each([
  ['Qwen3.5-4B-Q4_K_M.GGUF', 'weights'],
  ['Q8_0/m-00002-of-00003.gguf', 'weights'],
  ['Tiny-imatrix-Q4_0.gguf', 'weights'],
  ['mmproj-F16.gguf', 'projector'],
  ['Tiny.mmproj-Q8_0.gguf', 'projector'],
  ['imatrix_unsloth.gguf', 'imatrix'],
  ['MTP/tiny-Q8_0.gguf', 'drafter'],
  ['eagle3-tiny.gguf', 'drafter'],
  ['mmproj.safetensors', null],
])('%s is named as %s', (name, role) => {
  expect(roleByName(name)).toBe(role);
});

test('any part of a split model stands for all of its files', () => {
  const names = ['m-00001-of-00002.gguf', 'm-00002-of-00002.gguf', 'mmproj-m.gguf'];
  const folder = folderWith({ [names[0]]: sketch('qwen'), [names[1]]: '', [names[2]]: sketch('projector') });
  expect(pathsOf(filesAt(join(folder, names[1])))).toEqual(names.map((name) => join(folder, name)));
});
