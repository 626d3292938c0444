import { onTestFinished, vi } from 'vitest';
import type { ChatEvent } from '../../contract/chats.ts';
import { textOf } from '../../contract/parts.ts';
import { openServices, type Services } from '../../main/services/services.ts';
import { temporaryHome } from './home.ts';
import { randomModel } from './random-model.ts';

/** Greedy, so that the tiny model never ends a reply by itself. */
export const ENDLESS = { systemPrompt: '', settings: { temperature: 0, loop_guard: false } };
export const SHORT = { systemPrompt: '', settings: { temperature: 0, max_tokens: 12 } };

/** A tiny model with room for a reply that outlasts any test. */
export function roomyModel() {
  return randomModel('llama', { metadata: { 'llama.context_length': 65_536 } });
}

/** The real services with a tiny model in the library, closed when the test ends. */
export async function testServices(home = temporaryHome()) {
  const services = openServices({ home });
  onTestFinished(services.close);
  services.preferences.update({ load: { contextLength: 65_536 } });
  const { name } = await services.library.resolve(await roomyModel());
  return { ...services, home, model: name };
}

/** Waits for a condition, with the patience that a busy machine needs. */
export function eventually<T>(check: () => T | Promise<T>) {
  return vi.waitUntil(check, { timeout: 60_000, interval: 20 });
}

export function lastMessage({ chats }: Pick<Services, 'chats'>, chatId: string) {
  const message = chats.get(chatId).messages.at(-1);
  if (!message) throw new Error('The chat is empty.');
  return message;
}

export async function finishedReply(services: Pick<Services, 'chats'>, chatId: string) {
  await eventually(() => lastMessage(services, chatId).status !== 'streaming');
  return lastMessage(services, chatId);
}

/** Reads events until `wanted` accepts one, and leaves the stream open. */
export async function readUntil(events: AsyncIterator<ChatEvent>, wanted: (event: ChatEvent) => boolean) {
  const seen: ChatEvent[] = [];
  for (let step = await events.next(); !step.done; step = await events.next()) {
    seen.push(step.value);
    if (wanted(step.value)) return seen;
    if (isEnd(step.value)) throw new Error(`The reply ended first: ${JSON.stringify(step.value)}`);
  }
  throw new Error('The stream ended first.');
}

export function isParts(event: ChatEvent) {
  return event.type === 'parts';
}

export function isEnd(event: ChatEvent) {
  return event.type === 'snapshot' && event.chat.messages.at(-1)?.status !== 'streaming';
}

/** The last reply as a page would show it after these events. */
export function shownText(events: ChatEvent[]) {
  return events.reduce((text, event) => {
    if (event.type === 'snapshot') return textOf(event.chat.messages.at(-1).parts);
    return event.type === 'parts' ? text + textOf(event.parts) : text;
  }, '');
}

export function signalEngine({ engine }: Pick<Services, 'engine'>, signal: NodeJS.Signals) {
  if (engine.pid === undefined) throw new Error('The engine is not running.');
  process.kill(engine.pid, signal);
}
