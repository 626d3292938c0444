import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import type { ChatEvent } from '../../../contract/chats.ts';
import { appendParts, textOf, textParts } from '../../../contract/parts.ts';
import { newMessage } from '../../../main/store/tables/messages.ts';
import { mergeEvents } from '../../../main/workspace/chats/chats.ts';
import { Watchers } from '../../../main/workspace/works/works.ts';
import { shownText } from '../../support/services.ts';

function streaming() {
  const message = newMessage({ role: 'assistant', status: 'streaming' });
  const chat = { id: 'chat', title: '', updatedAt: 0, systemPrompt: '', settings: {} };
  const watchers = new Watchers(
    () => ({ type: 'snapshot' as const, chat: { ...chat, messages: [{ ...message }] } }),
    mergeEvents,
  );
  let tokenCount = 0;
  const token = () => {
    const parts = textParts(`${++tokenCount} `);
    message.parts = appendParts(message.parts, parts);
    watchers.send('chat', { type: 'parts', parts, tokenCount, drawnAt: 0 });
  };
  return { message, watchers, token };
}

it('merges what a slow watcher missed into one event, and gives a quick one each token', async () => {
  const { watchers, token } = streaming();
  const [slow, quick] = [watchers.watch('chat'), watchers.watch('chat')];
  await Promise.all([slow.next(), quick.next()]);
  for (const content of ['1 ', '2 ', '3 ']) {
    const next = quick.next();
    token();
    expect((await next).value).toMatchObject({ parts: textParts(content) });
  }
  watchers.send('another chat', 'snapshot');
  expect((await slow.next()).value).toMatchObject({ parts: textParts('1 2 3 '), tokenCount: 3 });
});

it('shows exactly the text so far, however tokens, snapshots and reads interleave', async () => {
  const steps = fc.array(fc.constantFrom('token', 'token', 'snapshot', 'read'), { size: 'medium' });
  const property = fc.asyncProperty(steps, async (order) => {
    const { message, watchers, token } = streaming();
    const events = watchers.watch('chat');
    const seen: ChatEvent[] = [];
    for (const step of order) {
      if (step === 'snapshot') watchers.send('chat', 'snapshot');
      else token();
      if (step !== 'read') continue;
      const { value } = await events.next();
      if (value) seen.push(value);
      expect(shownText(seen)).toBe(textOf(message.parts));
    }
  });
  await fc.assert(property, { seed: 1 });
});

it('ends a waiting watch when its signal aborts', async () => {
  const stop = new AbortController();
  const events = streaming().watchers.watch('chat', stop.signal);
  await events.next();
  const next = events.next();
  stop.abort();
  expect((await next).done).toBe(true);
});
