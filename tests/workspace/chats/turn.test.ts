import { expect, it, vi } from 'vitest';
import { textParts } from '../../../contract/parts.ts';
import { textMessage, toolResult } from '../../../main/inference/generation.ts';
import { toolCall, TOOL_ROUND } from '../../support/parts.ts';
import { finishedReply, testServices } from '../../support/services.ts';
import { storeChat } from './support.ts';

it('gives the model every part of the history but its reasoning, and refuses what it cannot read', async () => {
  const services = await testServices();
  const { chats, database, inference, model } = services;
  const generate = vi.spyOn(inference, 'generate');
  const { id, messages } = storeChat(database, ['Time?', { parts: TOOL_ROUND }]);
  chats.configure(id, { systemPrompt: '', settings: { temperature: 0, max_tokens: 2 } });
  chats.send(id, 'Thanks', model);
  expect(await finishedReply(services, id)).toMatchObject({ status: 'length' });
  expect(generate.mock.lastCall[1].messages).toEqual([
    textMessage('user', 'Time?'),
    { role: 'assistant', parts: [...textParts('Let me look.'), toolCall('call', 'clock', '{}')] },
    toolResult('call', '12:00'),
    textMessage('assistant', 'Noon. [“12:00”]'),
    textMessage('user', 'Thanks'),
  ]);
  expect(() => chats.continue(id, messages[1].id, model)).toThrow('Only a reply of text and reasoning');
  expect(await chats.search.find('noon')).toMatchObject([{ messageId: messages[1].id }]);
  expect(await chats.search.find('clock')).toEqual([]);

  const picture = storeChat(database, [{ parts: [{ type: 'image', hash: 'ab', name: 'a.png' }] }]);
  chats.retry(picture.id, model);
  expect(await finishedReply(services, picture.id)).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('image'),
  });
});
