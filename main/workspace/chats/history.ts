import type { Message } from '../../../contract/chats.ts';
import { textMessage, type PromptMessage } from '../../inference/generation.ts';

/** The conversation as the model should read it. A reply that ended with no text is left out. */
export function promptMessages(
  systemPrompt: string,
  messages: readonly Pick<Message, 'role' | 'content'>[],
): PromptMessage[] {
  return [{ role: 'system', content: systemPrompt } as const, ...messages]
    .filter(({ content }) => content.trim() !== '')
    .map(({ role, content }) => textMessage(role, content));
}
