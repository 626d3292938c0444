import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { filesAt } from '../../main/gguf/model-files.ts';
import { recommend, verdictOf } from '../../main/models/hub/fit.ts';
import { openServices } from '../../main/services/services.ts';
import { sketch } from '../gguf/drafter-files.ts';
import { temporaryHome } from '../support/home.ts';
import { startMockHub } from '../support/mock-hub.ts';
import { realModel } from '../support/real-model.ts';
import { GGUF, ggufWith, splitGguf } from './fixtures.ts';

const mock = await startMockHub();
vi.stubEnv('HF_ENDPOINT', mock.endpoint).stubEnv('HF_TOKEN', '').stubEnv('no_proxy', '127.0.0.1');
const { hub, planner, close } = openServices({ home: temporaryHome() });
afterAll(() => Promise.all([mock.close(), close()]));

function fitOf(repo: string, files: Record<string, Buffer | string>) {
  mock.publish(repo, files);
  mock.requests.length = 0;
  return (contextLength?: number) => hub.fit({ repo, revision: null }, contextLength);
}

test('the real model is sized from its first megabytes as it is on the disk, at any context, in one reading', async () => {
  const { name, path } = await realModel();
  const fitAt = fitOf('acme/real', { 'real-Q8_0.gguf': readFileSync(path) });
  for (const contextLength of [2048, 8192]) {
    const { memory } = await planner.plan({ name, files: filesAt(path), options: { contextLength } });
    const fit = await fitAt(contextLength);
    expect(fit).toMatchObject({
      contextLength,
      trainedContextLength: 8192,
      recommended: 'Q8_0',
      caveats: [],
    });
    expect(fit.estimates[0].memoryBytes / (memory.ram + memory.vram)).toBeCloseTo(1, 1);
  }
  expect(mock.downloads().map(({ range }) => range)).toEqual(['bytes=0-1048575', 'bytes=1048576-4194303']);
}, 600_000);

test('a projector counts in what a quantisation takes', async () => {
  const projector = sketch('projector', { floats: 65_536 });
  const blind = await fitOf('acme/blind', { 'm-Q8_0.gguf': GGUF })();
  const seeing = await fitOf('acme/seeing', { 'm-Q8_0.gguf': GGUF, 'mmproj-F16.gguf': projector })();
  expect(seeing.estimates[0].memoryBytes - blind.estimates[0].memoryBytes).toBe(projector.length);
});

test('one header tells the small models of a name from drafters', async () => {
  const files = {
    'm-BF16.gguf': sketch('qwen', { floats: 65_536 }),
    'm-MTP-Q4_K_M.gguf': sketch('qwenWithHead'),
    'm-MTP-Q6_K.gguf': sketch('qwenWithHead', { floats: 9216 }),
    'm-eagle3-Q8_0.gguf': sketch('eagle3'),
  };
  mock.publish('acme/mixed', files);
  mock.requests.length = 0;
  const listed = await hub.quantizations({ repo: 'acme/mixed', revision: null });
  expect(listed.map(({ selector }) => selector)).toEqual(['Q4_K_M', 'Q6_K', 'BF16']);
  expect(mock.downloads()).toHaveLength(2);
});

test('a quantisation’s memory counts its drafter, unless it has a head of its own', async () => {
  const drafter = { 'mtp-m.gguf': sketch('mtp') };
  const alone = await fitOf('acme/alone', { 'm-Q8_0.gguf': GGUF })();
  const paired = await fitOf('acme/paired', { 'm-Q8_0.gguf': GGUF, ...drafter })();
  expect(paired.estimates[0].memoryBytes - alone.estimates[0].memoryBytes).toBe(drafter['mtp-m.gguf'].length);
  const whole = await fitOf('acme/whole', { 'm-Q8_0.gguf': sketch('qwenWithHead'), ...drafter })();
  expect([paired.withHead, whole.withHead]).toEqual([[], ['Q8_0']]);
});

test('one header serves every quantisation of a model, and another model gets its own', async () => {
  const larger = Buffer.concat([GGUF, Buffer.alloc(1000)]);
  const fitAt = fitOf('acme/two', { 'a-Q4_K_M.gguf': GGUF, 'a-Q8_0.gguf': larger, ...(await splitGguf(2)) });
  const { estimates, caveats } = await fitAt();
  expect(caveats).toEqual([]);
  expect(estimates.map(({ selector }) => selector)).toEqual(['Q4_K_M', 'Q8_0', 'm-00001-of-00002.gguf']);
  expect(estimates[1].memoryBytes - estimates[0].memoryBytes).toBe(1000);
  expect(mock.downloads()).toHaveLength(3);
});

test('a server that ignores ranges, and would send the rest for ever, still gives an estimate', async () => {
  const fitAt = fitOf('acme/whole', { 'm-Q8_0.gguf': Buffer.concat([GGUF, Buffer.alloc(4 << 20)]) });
  mock.faults.push({ ignoreRange: true, holdAt: 2 << 20 });
  expect(await fitAt()).toMatchObject({ recommended: 'Q8_0', caveats: [] });
});

test.each([
  ['no GGUF', () => '<html>', 'm-Q8_0.gguf is not a GGUF file.'],
  ['cut short', () => GGUF.subarray(0, 200), 'm-Q8_0.gguf is cut short: it ends inside its header.'],
  [
    'of an unknown kind',
    () => ggufWith({ 'general.architecture': 'unheard' }),
    expect.stringMatching(/m-Q8_0\.gguf.*unheard/),
  ],
])('a file that is %s has a reason in place of an estimate', async (kind, content, caveat) => {
  const fitAt = fitOf(`acme/${kind.replaceAll(' ', '-')}`, { 'm-Q8_0.gguf': await content() });
  expect(await fitAt()).toMatchObject({ estimates: [], recommended: null, caveats: [caveat] });
});

describe('with 16 GB of memory', () => {
  const SIZES = { Q2_K: 3, Q4_K_M: 5, Q6_K: 7, Q8_0: 9, F16: 17 };
  const machineWith = (vram: number, unified = false) => ({ available: { ram: 16, vram }, unified });

  test.each([
    ['and no GPU', machineWith(0), 0, 'fits fits fits fits too-large', 'Q8_0'],
    ['and a long context', machineWith(0), 4, 'fits fits tight tight too-large', 'Q4_K_M'],
    ['and a very long one', machineWith(0), 10, 'tight tight too-large too-large too-large', 'Q2_K'],
    [
      'and too long a one',
      machineWith(0),
      14,
      'too-large too-large too-large too-large too-large',
      undefined,
    ],
    ['and an 8 GB card', machineWith(8), 0, 'gpu gpu gpu fits fits', 'Q6_K'],
    ['and a 4 GB card', machineWith(4), 0, 'gpu fits fits fits tight', 'Q8_0'],
    ['that the GPU shares', machineWith(11, true), 1, 'gpu gpu gpu tight too-large', 'Q6_K'],
  ])('%s', (_, machine, contextBytes, verdicts, recommended) => {
    const judged = Object.entries(SIZES).map(([selector, bytes]) => ({
      variant: { selector, bytes, path: `m-${selector}.gguf`, files: [] },
      verdict: verdictOf(bytes + contextBytes, machine),
    }));
    expect(judged.map(({ verdict }) => verdict).join(' ')).toBe(verdicts);
    expect(recommend(judged)?.selector).toBe(recommended);
  });
});
