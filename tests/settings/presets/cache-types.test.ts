import { expect, test } from 'vitest';
import { readPreset } from '../../../main/settings/presets/import/read-preset.ts';

function importing(keys: unknown, values: unknown) {
  const fields = [
    { key: 'llm.load.llama.kCacheQuantizationType', value: keys },
    { key: 'llm.load.llama.vCacheQuantizationType', value: values },
  ];
  const file = { identifier: '@local:a', name: 'A', operation: { fields: [] }, load: { fields } };
  const { load, warnings } = readPreset('a.preset.json', Buffer.from(JSON.stringify(file)));
  return { load, warnings };
}

test('LM Studio’s cache types are kept, unless their box is unchecked', () => {
  expect(importing({ checked: true, value: 'Q8_0' }, { checked: true, value: 'q4_0' })).toEqual({
    load: { cacheTypeK: 'q8_0', cacheTypeV: 'q4_0' },
    warnings: [],
  });
  expect(importing({ checked: false, value: 'q8_0' }, false)).toEqual({ load: {}, warnings: [] });
});

test('a cache type that Gesso lacks is named', () => {
  expect(importing('turbo3', 'f16')).toEqual({
    load: { cacheTypeV: 'f16' },
    warnings: [expect.stringContaining('kCacheQuantizationType ("turbo3") was left out')],
  });
});
