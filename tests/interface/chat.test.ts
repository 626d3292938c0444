import { expect } from 'vitest';
import { signalEngine } from '../support/services.ts';
import { browserTest, serveApp } from './support/app.ts';
import {
  ask,
  button,
  composer,
  enter,
  expectAccessible,
  finishedText,
  PATIENCE,
  replies,
  replyText,
  send,
  untilReplyExceeds,
} from './support/page.ts';
import { scriptReplies } from './support/script.ts';

browserTest(
  'when the engine is killed, the reply so far is kept, the user is told, and trying again works',
  async () => {
    const { page, services } = await serveApp();
    await button(page, 'Sampling').click();
    await button(page, 'Advanced').click();
    await page.getByRole('switch', { name: 'Never end' }).click();
    await enter(page, 'Temperature', '0');
    await send(page, 'Tell me a long story.');
    await untilReplyExceeds(page, 20);
    const seen = (await replyText(page)).slice(0, 20);

    signalEngine(services, 'SIGKILL');
    expect(await page.getByRole('alert').innerText()).toMatch(/engine/i);
    expect(await finishedText(page)).toContain(seen);
    await expectAccessible(page);

    await enter(page, 'Reply length', '5');
    await button(page, 'Try again').click();
    await page.getByText('Cut off at the length set in Sampling').waitFor();
    expect(await replies(page).count()).toBe(1);
    expect(await page.getByRole('alert').count()).toBe(0);
  },
);

browserTest('the composer keeps a draft through switching chats, a reload and a refused send', async () => {
  const { page, services } = await serveApp();
  scriptReplies(services, { content: 'Hello.' });
  await ask(page, 'First chat');
  await page.keyboard.type('one');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('two');
  await composer(page).dispatchEvent('keydown', { key: 'Enter', isComposing: true });

  await page.keyboard.press('ControlOrMeta+Shift+O');
  await page.getByText('What’s on your mind?').waitFor();
  expect(await composer(page).inputValue()).toBe('');
  await button(page, 'First chat').click();
  await page.reload();
  expect(await composer(page).inputValue()).toBe('one\ntwo');
  expect(await finishedText(page)).toBe('Hello.');

  services.database.pragma('query_only = true');
  await composer(page).press('Enter');
  await page.getByRole('alert').getByText('Not sent.').waitFor();
  expect(await composer(page).inputValue()).toBe('one\ntwo');
  expect(await replies(page).count()).toBe(1);
});

browserTest(
  'a long list of chats is virtual, and is renamed and deleted from by keyboard, with undo',
  async () => {
    const { page, services, model } = await serveApp();
    scriptReplies(services, { content: '' });
    for (let index = 0; index < 150; index++)
      services.chats.start(`Chat ${index}`, model, { systemPrompt: '', settings: {} });
    const rows = page.getByRole('navigation').getByRole('listitem');
    await expect.poll(() => rows.count(), PATIENCE).toBeGreaterThan(15);
    expect(await rows.count()).toBeLessThan(60);

    const titles = () => services.chats.list.value.map(({ title }) => title);
    await button(page, titles()[0] ?? '').focus();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('F2');
    await page.keyboard.type('Renamed\n');
    await button(page, 'Renamed').waitFor();
    expect(titles()[1]).toBe('Renamed');

    await page.keyboard.press('Delete');
    await button(page, 'Renamed').waitFor({ state: 'detached' });
    await button(page, 'Dismiss').waitFor();
    await page.keyboard.press('ControlOrMeta+z');
    await button(page, 'Undo').waitFor({ state: 'detached' });
    await button(page, 'Renamed').press('Delete');
    await button(page, 'Dismiss').click();
    await button(page, 'Renamed').waitFor({ state: 'detached' });
    await page.keyboard.press('ControlOrMeta+K');
    await page.getByRole('option', { name: 'Undo the last deletion' }).click();
    await button(page, 'Renamed').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Rename' }).click();
    await page.getByRole('menu').waitFor({ state: 'detached' });
    await page.keyboard.type('By menu\n');
    await button(page, 'By menu').waitFor();
  },
);

browserTest('the page follows a reply, yields when the user scrolls up, and follows again', async () => {
  const { page, services } = await serveApp();
  scriptReplies(services, { content: 'Line\n\n', intervalMs: 5, endless: true });
  await send(page, 'Go on');
  const conversation = page.getByRole('region', { name: 'Conversation' });
  const position = () =>
    conversation.evaluate(({ scrollTop, scrollHeight, clientHeight }) => ({
      top: scrollTop,
      below: scrollHeight - scrollTop - clientHeight,
    }));
  await expect.poll(async () => (await position()).top, PATIENCE).toBeGreaterThan(600);

  await conversation.hover();
  await page.mouse.wheel(0, -300);
  await expect.poll(async () => (await position()).below, PATIENCE).toBeGreaterThan(1000);
  const held = await position();
  await expect.poll(async () => (await position()).below, PATIENCE).toBeGreaterThan(held.below + 500);
  expect((await position()).top).toBe(held.top);

  await button(page, 'Jump to the end').click();
  await expect
    .poll(async () => (await position()).top, PATIENCE)
    .toBeGreaterThan(held.top + held.below + 2000);
  await button(page, 'Stop').click();
  await finishedText(page);
  await expect.poll(async () => (await position()).below, PATIENCE).toBeLessThan(2);
});

browserTest('long thoughts unfold where they are, to be read from their start', async () => {
  const { page, services } = await serveApp();
  scriptReplies(services, { reasoning: 'Hm.\n\n'.repeat(60), content: 'Yes.' });
  await ask(page, 'Well?');
  const closed = await button(page, 'Thoughts').boundingBox();
  await button(page, 'Thoughts').click();
  await button(page, 'Jump to the end').waitFor();
  expect((await button(page, 'Thoughts').boundingBox()).y).toBe(closed.y);
});

browserTest('the footer says what guessing ahead gained, where that is worth saying', async () => {
  const { page, services } = await serveApp();
  const saving = (saved_ms: number) => ({
    usage: { prompt_tokens: 5, cached_tokens: 0, completion_tokens: 41 },
    timings: {
      prompt_ms: 1,
      decode_ms: 1000,
      sample_ms: 1,
      speculation: { drafted: 30, accepted: 24, saved_ms },
    },
  });
  scriptReplies(services, { content: 'Quick.', result: saving(800) });
  await ask(page, 'One');
  scriptReplies(services, { content: 'Slow.', result: saving(30) });
  await ask(page, 'Two');
  await page.reload();
  await replies(page).nth(1).getByText('40 tokens/s · 41 tokens').waitFor();
  expect(await replies(page).first().innerText()).toContain(
    '40 tokens/s · 1.8 times as fast by guessing ahead',
  );
});
