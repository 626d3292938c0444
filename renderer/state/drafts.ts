import type { ChatOptions } from '../../contract/chats.ts';
import { forgetErased } from './trash-actions.ts';
import { createKept } from './kept.ts';
import { onNewDefault } from './presets.ts';

interface Drafts {
  /** What has been typed and not sent, by chat. */
  texts: Record<string, string>;
  /** What a new chat starts with. */
  options: ChatOptions;
}

const NEW_CHAT = 'new';

export const useDrafts = createKept<Drafts>('gesso.drafts', {
  texts: {},
  options: { systemPrompt: '', settings: {} },
});

onNewDefault((presetId) => {
  const { options } = useDrafts.getState();
  if (options.preset === presetId) useDrafts.setState({ options: { ...options, preset: undefined } });
});

forgetErased((isErased) => {
  for (const chatId of Object.keys(useDrafts.getState().texts)) {
    if (chatId !== NEW_CHAT && isErased(chatId)) setDraft(chatId, '');
  }
});

export function draftOf({ texts }: Drafts, chatId: string | null): string {
  return texts[chatId ?? NEW_CHAT] ?? '';
}

export function setDraft(chatId: string | null, text: string): void {
  useDrafts.setState(({ texts }) => {
    const entries = Object.entries({ ...texts, [chatId ?? NEW_CHAT]: text });
    return { texts: Object.fromEntries(entries.filter(([, draft]) => draft !== '')) };
  });
}
