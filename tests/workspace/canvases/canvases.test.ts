import { describe, expect, it } from 'vitest';
import type { Frame } from '../../../contract/canvas.ts';
import { textOf } from '../../../contract/parts.ts';
import { parseTemplate } from '../../../contract/template.ts';
import { SORTER_MODEL } from '../../support/diffusion-gemma.ts';
import { randomDiffusionModel, TELLER_MODEL } from '../../support/diffusion-models.ts';
import { randomModel } from '../../support/random-model.ts';
import { realMaskedLm } from '../../support/real-model.ts';
import { eventually, finishedReply, signalEngine } from '../../support/services.ts';
import { gateSteps } from '../../support/step-gate.ts';
import { finished, servicesWith, shownText } from './support.ts';

const FOX = 'Tell me a story about the fox';
/** One token a step, so that the run outlasts any test. */
const SLOW = { prompt: 'Go', settings: { length: 1024, steps: 1024, threshold: 0 } };

describe('a run', () => {
  it('streams every step to a watcher that joins midway, and records how it was made', async () => {
    const services = await servicesWith(TELLER_MODEL);
    const { canvases, request } = services;
    const allow = gateSteps(services);
    const id = canvases.start(request({ prompt: FOX, settings: { steps: 16, threshold: 0 } }));
    allow(2);
    await eventually(() => canvases.get(id).frames.length === 2);

    const seen: Frame[] = [];
    for await (const event of canvases.watch(id)) {
      if (event.type === 'snapshot') seen.push(...event.canvas.frames);
      if (event.type === 'frames') seen.push(...event.frames);
      if (seen.length > 4) break;
      allow(1);
    }
    allow(Infinity);
    const { title, run, frames } = await finished(services, id);
    expect(seen).toEqual(frames.slice(0, 5));
    expect(frames.map(({ step }) => step)).toEqual(frames.map((_, index) => index));
    expect(title).toBe(FOX);
    expect(run).toMatchObject({ status: 'complete', error: null, text: shownText(frames) });
    expect(run.settings).toEqual({ steps: 16, threshold: 0 });
    expect(run.resolved).toMatchObject({ steps: 16, reveal: 'confidence' });
    expect(run.usage?.completion_tokens).toBeGreaterThan(40);
  });

  it('keeps pinned text, is undone and branched, and reopens after a restart', async () => {
    const services = await servicesWith(TELLER_MODEL);
    const { canvases, request, home } = services;
    const id = canvases.start(request({ prompt: FOX }));
    const first = await finished(services, id);
    expect(first.run.text).toMatch(/^Once there was a \w+ fox who lived by the/);

    const segments = parseTemplate(first.run.text.replace('lived', '[_]'));
    canvases.run(id, request({ prompt: FOX, segments }));
    const second = await finished(services, id);
    expect(second.run).toMatchObject({ parentId: first.run.id, text: first.run.text, segments });
    expect(second.frames.at(-1)?.accepted).toBe(1);

    canvases.show(id, first.run.id);
    canvases.run(id, request({ prompt: 'sort 5 3 9' }));
    expect((await finished(services, id)).run).toMatchObject({ parentId: first.run.id, text: '3 5 9' });
    canvases.show(id, second.run.id);
    const before = canvases.get(id);
    expect(before).toMatchObject({ run: second.run, frames: second.frames, runs: { length: 3 } });

    await services.close();
    expect((await servicesWith(TELLER_MODEL, home)).canvases.get(id)).toEqual(before);
  });

  it('keeps its steps when the engine is killed or it is stopped, and the next one works', async () => {
    const services = await servicesWith(await randomDiffusionModel('llada'));
    const { canvases, request, home } = services;
    const other = await servicesWith(await randomDiffusionModel('llada'), home);
    const id = canvases.start(request(SLOW));
    await eventually(() => other.canvases.get(id).frames.length > 2);
    expect(() => canvases.run(id, request(SLOW))).toThrow('still going on');
    expect(() => other.canvases.stop(id)).toThrow('Another Gesso process');

    signalEngine(services, 'SIGKILL');
    const failed = await finished(services, id);
    expect(failed.run).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('The engine stopped'),
    });
    expect(failed.frames.length).toBeGreaterThan(2);
    expect(other.canvases.get(id)).toEqual(failed);

    canvases.run(id, request(SLOW));
    await eventually(() => canvases.get(id).frames.length > 1);
    canvases.stop(id);
    const stopped = canvases.get(id);
    expect(stopped.run.status).toBe('stopped');
    await eventually(() => canvases.get(id).run.resolved);
    expect(other.canvases.get(id).frames).toEqual(stopped.frames);
  });

  it('that a dead process left is marked as interrupted, and outlives a damaged frame', async () => {
    const services = await servicesWith(SORTER_MODEL);
    const id = services.canvases.start(services.request({ prompt: 'sort 8 2 4', settings: { seed: 1 } }));
    const { run, frames } = await finished(services, id);
    expect(run.text).toBe('2 4 8');
    services.database.exec(
      `UPDATE runs SET status = 'streaming'; UPDATE frames SET frame = '{' WHERE position = 1`,
    );
    await services.close();

    const reopened = (await servicesWith(SORTER_MODEL, services.home)).canvases.get(id);
    expect(reopened.run).toMatchObject({ status: 'failed', error: expect.stringContaining('interrupted') });
    expect(reopened.frames).toEqual(frames.toSpliced(1, 1));
  });

  it('that the model cannot make is refused with the reason, and stores nothing', async () => {
    const { canvases, chats, library, request } = await servicesWith(
      await randomDiffusionModel('block-qwen3'),
    );
    const { name: chatModel } = await library.resolve(await randomModel('llama'));
    const { name: bert } = await library.resolve((await realMaskedLm()).path);
    const refuse = (fields: Parameters<typeof request>[0]) => expect(() => canvases.start(request(fields)));

    refuse({ prompt: ' ' }).toThrow('nothing to work from');
    refuse({ segments: parseTemplate('a [_] b') }).toThrow('cannot see later text');
    refuse({ segments: parseTemplate('a b') }).toThrow('no gap');
    refuse({ prompt: 'Hi', model: chatModel }).toThrow('one token after another');
    refuse({ prompt: 'Hi', model: bert }).toThrow('masked language model');
    expect(() => chats.start('Hi', bert, { systemPrompt: '', settings: {} })).toThrow(`${bert} cannot chat`);
    expect([...canvases.list.value, ...chats.list.value]).toEqual([]);
  });
});

it('renames a canvas, deletes it mid-run, restores it, and erases it a day after its deletion', async () => {
  const { canvases, database, request, home } = await servicesWith(SORTER_MODEL);
  const id = canvases.start(request({ segments: parseTemplate('1[_2] 9') }));
  expect(canvases.list.value).toMatchObject([{ id, title: '1___ 9' }]);
  canvases.rename(id, ' Digits ');
  canvases.remove(id);
  expect(() => canvases.get(id)).toThrow('no longer exists');
  canvases.restore(id);
  expect(canvases.get(id)).toMatchObject({ title: 'Digits', run: { status: 'stopped' } });
  expect(() => canvases.show(id, 'another')).toThrow('no such run');

  database.exec('UPDATE canvases SET deleted_at = 1');
  await servicesWith(SORTER_MODEL, home);
  expect(database.prepare('SELECT count(*) FROM runs').pluck().get()).toBe(0);
});

it('gives a chat with a diffusion model a draft, made with the chat’s canvas settings', async () => {
  const services = await servicesWith(TELLER_MODEL);
  const { chats, model } = services;
  const allow = gateSteps(services);
  const canvasSettings = { length: 40 };
  const id = chats.start(FOX, model, { systemPrompt: '', settings: {}, canvasSettings });
  allow(2);
  await eventually(() => chats.get(id).draft?.step === 1);
  expect(chats.get(id)).toMatchObject({ canvasSettings, draft: { size: 40, changes: { length: 40 } } });

  allow(Infinity);
  expect(await finishedReply(services, id)).toMatchObject({
    status: 'length',
    settings: { max_tokens: 40 },
    parts: [{ type: 'text', text: expect.stringMatching(/^Once there/) }],
  });
  expect(chats.get(id).draft).toBeUndefined();
});

it('keeps the settled start of a draft when its reply is stopped', async () => {
  const services = await servicesWith(TELLER_MODEL);
  const { chats, model } = services;
  const allow = gateSteps(services);
  const id = chats.start(FOX, model, { systemPrompt: '', settings: {} });
  allow(2);
  await eventually(() => chats.get(id).draft?.step === 1);
  expect(textOf(chats.get(id).messages.at(-1).parts)).toBe('');
  chats.stop(id);
  expect(chats.get(id).messages.at(-1)).toMatchObject({
    status: 'stopped',
    parts: [{ type: 'text', text: expect.stringMatching(/^Once there/) }],
  });
});
