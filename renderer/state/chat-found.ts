import { create } from 'zustand';
import type { SearchHit } from '../../contract/search.ts';
import { api } from '../connection/connection.ts';
import { attempt } from '../components/toasts.ts';
import { openChat, useView } from './view.ts';

/** The message that a search led to. */
export interface Found {
  chatId: string;
  messageId: string;
  /** How many messages come before it. */
  position: number;
  /** What matched, as the message spells it. */
  words: string[];
}

export const useFound = create<{ found: Found | null }>(() => ({ found: null }));

useView.subscribe(({ screen, chatId }) => {
  if (screen !== 'chat' || chatId !== useFound.getState().found?.chatId) useFound.setState({ found: null });
});

export function openHit({ chatId, messageId, snippet }: SearchHit): void {
  attempt(async () => {
    const { position } = await api().chats.show({ chatId, messageId });
    const words = snippet.filter(({ matches }) => matches).map(({ text }) => text);
    useFound.setState({ found: { chatId, messageId, position, words } });
    openChat(chatId);
  });
}
