import { copyFileSync, globSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { readSnapshot } from '../../../main/engine/process/text/disk-cache/file.ts';
import { readRawGguf, writeRawGguf } from '../../native/diffusion-gemma/support/raw-gguf.ts';
import { EXACT, startEngine } from '../../support/engine.ts';
import { temporaryHome } from '../../support/home.ts';
import { PAIRS, problem } from './fixtures/task.ts';

const { question, answer } = problem(1);
const messageOf = ({ dispatch }, kind: string) => dispatch.find((outcome) => outcome.kind === kind)?.message;

/** A folder with a model and its drafter, as a download leaves them. */
function downloaded({ target, drafter }: { target: string; drafter: string }) {
  const folder = temporaryHome();
  const [model, beside] = [target, drafter].map((source) => {
    copyFileSync(source, join(folder, basename(source)));
    return join(folder, basename(source));
  });
  return { model, beside };
}

test("a model's own head, and a drafter beside it, are used without being asked for", async () => {
  const cases = [
    [PAIRS['own head'].target, /multi-token prediction/],
    [downloaded(PAIRS.assistant).model, /Gemma 4 assistant/],
  ] as const;
  for (const [path, name] of cases) {
    const reply = await startEngine(path).ask(question, { max_tokens: 100 });
    expect(reply.text).toBe(answer);
    expect(messageOf(reply, 'model.drafter')).toMatch(name);
    expect(reply.dispatch.filter(({ level }) => level !== 'info')).toEqual([]);
  }
});

test('without speculation, no drafter is loaded', async () => {
  const { ask } = startEngine(PAIRS['own head'].target, { ...EXACT, speculation: false });
  const reply = await ask(question, { max_tokens: 100 });
  expect(reply.text).toBe(answer);
  expect(reply.kinds).not.toContainEqual(expect.stringMatching(/drafter|speculation/));
  expect(reply.timings.speculation).toBeUndefined();
});

test.each([
  ['reloads a model that will use it', {}, true],
  ['leaves a model that does not guess ahead', { speculation: false }, false],
  ['leaves a model that was given another', { draftModel: PAIRS['draft model'].drafter }, false],
])('a drafter that arrives %s', async (_, options, reloads) => {
  const { engine, model } = startEngine(PAIRS.eagle3.target, { ...EXACT, ...options });
  const { weights } = model.files;
  await engine.load({ ...model, files: { weights } });
  const { pid } = engine;
  await engine.load({ ...model, files: { weights, drafter: [PAIRS.eagle3.drafter] } });
  expect(engine.pid !== pid).toBe(reloads);
});

test('a drafter that llama.cpp refuses is a warning if it was found, and an error if it was named', async () => {
  const { model, beside } = downloaded(PAIRS.assistant);
  const file = await readRawGguf(PAIRS.assistant.drafter);
  expect(file.tensors.delete('output_norm.weight')).toBe(true);
  writeRawGguf(beside, file);

  const reply = await startEngine(model).ask(question, { max_tokens: 100 });
  expect(reply.text).toBe(answer);
  expect(messageOf(reply, 'model.drafter.unusable')).toMatch(/runs without it.*output_norm/);
  await expect(startEngine(model, { ...EXACT, draftModel: beside }).ask(question)).rejects.toThrow(
    /draft model failed to load.*output_norm/,
  );
});

test("a head's cache is part of the prompt cache's file", async () => {
  const cacheFolder = temporaryHome();
  const long = `${'lorem ipsum '.repeat(30)}${question}`;
  const before = startEngine(PAIRS['own head'].target, { ...EXACT, contextLength: 1024 }, { cacheFolder });
  const first = await before.ask(long);
  await before.engine.close();
  const [file] = globSync(join(cacheFolder, '**/*.*'));
  expect((await readSnapshot(file)).draftState?.length).toBeGreaterThan(first.usage.prompt_tokens);

  const second = await startEngine(
    PAIRS['own head'].target,
    { ...EXACT, contextLength: 1024 },
    { cacheFolder },
  ).ask(long);
  expect(second.kinds).toContain('prompt.cache.restored');
  expect(second.kinds).not.toContainEqual(expect.stringMatching(/failed/));
  expect(second.tokens).toEqual(first.tokens);
});
