import { expect, test } from 'vitest';
import { catalogueEntrySchema } from '../../contract/models.ts';
import { formatHubReference, parseHubReference } from '../../main/models/reference.ts';
import { REAL_REPO } from '../support/real-model.ts';
import { checkpointFiles, GGUF, setUp } from './fixtures.ts';

test('each entry is spelt as the source of the model that it becomes, and the smallest for chat comes last', async () => {
  const catalogue = (await setUp()).library.catalogue().map((entry) => catalogueEntrySchema.parse(entry));
  for (const { reference } of catalogue) {
    const parsed = parseHubReference(reference);
    expect(
      parsed?.selector && formatHubReference({ ...parsed, selector: parsed.selector.toUpperCase() }),
    ).toBe(reference);
  }
  const chat = catalogue.filter(({ family }) => family === 'autoregressive');
  expect(chat).toEqual(chat.toSorted((one, other) => other.downloadBytes - one.downloadBytes));
  expect(chat.at(-1)?.reference).toBe(`hf:${REAL_REPO}:Q8_0`);
});

test.each([
  [128, 'Qwen3.5 4B', 10],
  [8, 'Qwen3.5 4B', 8],
  [4, 'Qwen3.5 2B', 6],
  [2, 'SmolLM2 135M', 3],
  [0.5, 'SmolLM2 135M', 0],
])('with %d GB the one starter is %s, and %d entries fit', async (gigabytes, title, fitting) => {
  const catalogue = (await setUp({ memoryBytes: gigabytes * 1e9 })).library.catalogue();
  expect(catalogue.filter(({ starter }) => starter)).toMatchObject([{ title }]);
  expect(catalogue.filter(({ fits }) => fits)).toHaveLength(fitting);
});

test('the starter is the one that the catalogue marks', async () => {
  const { hub, library, resolve, notes } = await setUp();
  hub.publish('unsloth/Qwen3.5-4B-MTP-GGUF', { 'Qwen3.5-4B-Q4_K_M.gguf': GGUF });
  expect((await resolve(null)).source).toBe(library.catalogue().find(({ starter }) => starter)?.reference);
  expect(notes()).toEqual([]);
});

test('a starter that an earlier release downloaded is still the starter', async () => {
  const { hub, resolve } = await setUp();
  hub.publish('unsloth/Qwen3.5-4B-GGUF', { 'Qwen3.5-4B-Q4_K_M.gguf': GGUF });
  const model = await resolve('hf:unsloth/Qwen3.5-4B-GGUF:Q4_K_M');
  expect(await resolve(null)).toEqual(model);
});

test('each refusal is told and the next entry tried, and none is asked for again', async () => {
  const { hub, resolve, notes, reopen } = await setUp();
  hub.refuse('unsloth/Qwen3.5-4B-MTP-GGUF');
  hub.publish(REAL_REPO, checkpointFiles());
  const model = await resolve(null);
  expect(model.name).toBe('smollm2-135m-instruct');
  expect(notes()).toEqual([
    expect.stringMatching(/refused access to unsloth\/Qwen3.5-4B-MTP-GGUF .* Trying a smaller model/),
    expect.stringMatching(/has no model unsloth\/Qwen3.5-2B-MTP-GGUF.* Trying a smaller model/),
  ]);
  hub.requests.length = 0;
  expect(await reopen().resolve(null)).toEqual(model);
  expect(hub.requests).toEqual([]);
});

test('when every entry is refused, the last refusal is the error', async () => {
  const { resolve, progress } = await setUp();
  await expect(resolve(null)).rejects.toThrow(`has no model ${REAL_REPO}`);
  const tried = new Set(progress.map(({ title }) => title));
  expect([...tried]).toEqual(['Qwen3.5 4B', 'Qwen3.5 2B', 'SmolLM2 135M']);
});

test('being offline is no reason to settle for a smaller model', async () => {
  const { hub, resolve, progress } = await setUp();
  await hub.close();
  await expect(resolve(null)).rejects.toThrow('Could not reach');
  expect(progress.map(({ title }) => title)).toEqual(['Qwen3.5 4B']);
});
