import { expect } from 'vitest';
import { servicesWith } from '../workspace/canvases/support.ts';
import { randomDiffusionModel, TELLER_MODEL } from '../support/diffusion-models.ts';
import { temporaryHome } from '../support/home.ts';
import { realMaskedLm } from '../support/real-model.ts';
import { eventually, signalEngine } from '../support/services.ts';
import { gateSteps } from '../support/step-gate.ts';
import { appTest, browserTest, launchApp, servePage } from './support/app.ts';
import {
  cell,
  cellsIn,
  figure,
  places,
  runText,
  selectByDragging,
  sheet,
  timeline,
} from './support/canvas.ts';
import {
  addModel,
  button,
  enter,
  expectAccessible,
  field,
  finishedText,
  openNew,
  PATIENCE,
  replies,
  send,
  untilFocused,
} from './support/page.ts';

const FOX = 'Tell me a story about the fox';

async function serve(path: string) {
  const services = await servicesWith(path);
  const { page } = await servePage(services);
  return { page, services };
}

appTest('generate, scrub, redo a span, pin, undo, restart, and the canvas is still there', async () => {
  const home = temporaryHome();
  const { page, quit } = await launchApp(home);
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await addModel(page, TELLER_MODEL);
  await openNew(page, 'canvas');
  await enter(page, 'Prompt', FOX);
  const story = await runText(page, 1);
  expect(story).toMatch(/^Once there was a \w+ fox who lived by the/);
  await untilFocused(field(page, 'Prompt'));
  await expectAccessible(page);

  const finalPlaces = await places(page);
  await timeline(page).press('Home');
  expect(await figure(page, 'Step')).toMatch(/^0 of/);
  expect(await cellsIn(page, 'settled').count()).toBe(0);
  await timeline(page).press('ArrowRight');
  expect(await cellsIn(page, 'draft').count()).toBeGreaterThan(0);
  expect(await places(page)).toEqual(finalPlaces);
  await button(page, 'Replay').click();
  await expect.poll(() => figure(page, 'Step'), PATIENCE).toMatch(/^(\d+) of \1$/);

  await selectByDragging(page, 0, 2);
  await page.getByText('“Once there was”').waitFor();
  await button(page, 'Redo selection').click();
  expect(await runText(page, 2)).toBe(story);
  expect(await cellsIn(page, 'settled').allTextContents()).toEqual(['Once', ' there', ' was']);

  await sheet(page).press('Home');
  for (let extra = 0; extra < 5; extra++) await sheet(page).press('Shift+ArrowRight');
  await sheet(page).press('p');
  await button(page, 'Redo the rest').click();
  const retold = await runText(page, 3);
  const opening = story.split(' ').slice(0, 6).join(' ');
  expect((await cellsIn(page, 'pinned').allTextContents()).join('')).toBe(opening);
  expect(retold).toContain(`${opening} who lived by the`);

  await page.keyboard.press('ControlOrMeta+z');
  await runText(page, 2);
  await button(page, 'Undo').click();
  await runText(page, 1);
  await button(page, 'Redo').click();
  await runText(page, 2);
  await quit();

  const { page: reopened } = await launchApp(home);
  await button(reopened, FOX).click();
  expect(await runText(reopened, 2)).toBe(story);
  await button(reopened, 'Redo').click();
  expect(await runText(reopened, 3)).toBe(retold);
  await timeline(reopened).press('Home');
  expect(await cellsIn(reopened, 'settled').count()).toBe(0);

  await button(reopened, FOX).press('Delete');
  await reopened.getByText('A blank canvas').waitFor();
  await button(reopened, 'Undo').click();
  expect(await runText(reopened, 3)).toBe(retold);
});

browserTest('no cell moves while a run goes on, on the canvas or in a chat', async () => {
  const { page, services } = await serve(TELLER_MODEL);
  const allow = gateSteps(services);
  async function expectStillCells(step: () => Promise<string>) {
    allow(1);
    await cell(page, 0).waitFor();
    const laidOut = await places(page);
    expect(laidOut).toHaveLength(64);
    for (const number of [1, 2, 3]) {
      allow(1);
      await expect.poll(step, PATIENCE).toMatch(new RegExp(`^(Step )?${number}\\b`));
      expect(await places(page)).toEqual(laidOut);
    }
    expect(await cellsIn(page, 'settled').count()).toBeGreaterThan(0);
    await expectAccessible(page);
  }

  await send(page, FOX);
  await expectStillCells(() => replies(page).locator('footer').innerText());
  await button(page, 'Stop').click();
  await finishedText(page);
  expect(await cell(page, 0).count()).toBe(0);

  await page.keyboard.press('ControlOrMeta+e');
  await enter(page, 'Prompt', FOX);
  await expectStillCells(() => figure(page, 'Step'));
  await page.keyboard.press('Escape');
  await page.getByText('Stopped', { exact: true }).waitFor();
});

browserTest('a chat and a canvas each hold canvas settings, and the model runs with them', async () => {
  const { page, services } = await serve(TELLER_MODEL);
  await button(page, 'Sampling').click();
  await enter(page, 'Length', '3');
  expect(await button(page, 'Filters').count()).toBe(0);
  await send(page, FOX);
  expect(await finishedText(page)).toBe('Once there was');

  await openNew(page, 'canvas');
  await page.getByRole('main').getByRole('slider', { name: 'Speed or quality' }).press('Home');
  expect(await field(page, 'Threshold').inputValue()).toBe('0.5');
  await enter(page, 'Seed', '-2');
  await page.getByText('Seed must be a whole number').waitFor();
  await enter(page, 'Seed', '7');
  await enter(page, 'Prompt', 'sort 4 2');
  expect(await runText(page, 1)).toBe('2 4');
  const { run } = services.canvases.get(services.canvases.list.value[0]?.id ?? '');
  expect(run.resolved).toMatchObject({ steps: 32, threshold: 0.5, seed: 7 });
  await expectAccessible(page);
});

browserTest('a block model says why it cannot fill a gap, and a dead engine loses no step', async () => {
  const { page, services } = await serve(await randomDiffusionModel('block-qwen3'));
  await openNew(page, 'canvas');
  await button(page, 'Sampling').click();
  await enter(page, 'Length', '16');
  await enter(page, 'Prompt', 'Go');
  const written = await runText(page, 1);
  await sheet(page).press('Home');
  await sheet(page).press('ArrowRight');
  await page.getByText('cannot see later text').waitFor();
  await button(page, 'Redo from here').click();
  expect((await runText(page, 2))[0]).toBe(written[0]);

  const allow = gateSteps(services);
  await enter(page, 'Length', '4000');
  allow(4);
  // The engine works on behind the gate, so its end must not wait for the browser to report the click.
  const killed = eventually(() => {
    const { run, frames } = services.canvases.get(services.canvases.list.value[0]?.id ?? '');
    return run.status === 'streaming' && frames.length === 4;
  }).then(() => signalEngine(services, 'SIGKILL'));
  await Promise.all([button(page, 'Denoise').click(), killed]);
  allow(Infinity);
  await page.getByRole('alert').getByText('The engine stopped').waitFor();
  expect(await cellsIn(page, 'settled').count()).toBeGreaterThan(2);
});

browserTest(
  'with no diffusion model it offers some; BERT fills gaps and is not offered for chat',
  async () => {
    const { page, services } = await serve(await randomDiffusionModel('llada'));
    await openNew(page, 'canvas');
    await services.removeModel(services.model);
    await button(page, /^Download BERT/).waitFor();
    await expectAccessible(page);

    await services.library.resolve((await realMaskedLm()).path);
    await page.getByText('is a masked language model: it fills gaps in your text').waitFor();
    await field(page, 'Template').pressSequentially('Paris is the ');
    await button(page, 'Gap').click();
    await page.keyboard.type(' of France.\n');
    expect(await runText(page, 1)).toBe('Paris is the capital of France.');

    await openNew(page, 'chat');
    await page.getByText('Welcome to Gesso').waitFor();
  },
);
