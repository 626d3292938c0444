import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesAt, pathsOf, roleByName } from '../../main/gguf/model-files.ts';
import { folderWith } from '../models/fixtures.ts';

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

test.each([
  ['one that names no model', ['a-Q4_K_M.gguf', 'a-UD-IQ2_XS.gguf', 'mmproj-F16.gguf'], 'mmproj-F16.gguf'],
  ['Jan’s', ['model.gguf', 'mmproj.gguf'], 'mmproj.gguf'],
  [
    'its own of several',
    ['b-Q8_0.gguf', 'mmproj-a-f16.gguf', 'mmproj-B-BF16.gguf', 'a.gguf'],
    'mmproj-B-BF16.gguf',
  ],
  ['none that could be another model’s', ['a-Q8_0.gguf', 'b-Q8_0.gguf', 'mmproj-F16.gguf'], undefined],
  ['none that names another model', ['a-Q8_0.gguf', 'mmproj-b-F16.gguf'], undefined],
])('the projector beside a model: %s', (_, names, projector) => {
  const folder = folderWith(Object.fromEntries(names.map((name) => [name, ''])));
  expect(filesAt(join(folder, names[0])).projector).toBe(projector && join(folder, projector));
});

test('any part of a split model stands for all of its files', () => {
  const names = ['m-00001-of-00002.gguf', 'm-00002-of-00002.gguf', 'mmproj-m.gguf'];
  const folder = folderWith(Object.fromEntries(names.map((name) => [name, ''])));
  expect(pathsOf(filesAt(join(folder, names[1])))).toEqual(names.map((name) => join(folder, name)));
});
