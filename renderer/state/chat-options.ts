import { create } from 'zustand';
import type { ChatOptions } from '../../contract/chats.ts';
import { api } from '../connection/connection.ts';
import { useDrafts } from './drafts.ts';
import { useOpenChat } from './open-chat.ts';
import { attempt, reportError } from '../components/toasts.ts';

type Edit = ChatOptions & { chatId: string };

const SAVE_DELAY_MS = 300;

/** The user's latest change, shown in place of the chat's own options until main has stored it. */
const useEdit = create<{ edit: Edit | null }>(() => ({ edit: null }));
let unsaved: Edit | null = null;
let timer: number | undefined;
let saving: Promise<void> | null = null;

useOpenChat.subscribe(({ chat }, previous) => {
  if (chat !== previous.chat && !unsaved && !saving) useEdit.setState({ edit: null });
});

/** Stores a waiting change now. A message is sent only after this, so that its reply runs with what is on show. */
export async function saveOptions(): Promise<void> {
  clearTimeout(timer);
  const edit = unsaved;
  unsaved = null;
  if (!edit) return saving ?? undefined;
  try {
    saving = api().chats.configure(edit);
    await saving;
  } catch (error) {
    useEdit.setState({ edit: null });
    throw error;
  } finally {
    saving = null;
  }
}

addEventListener('pagehide', () => void saveOptions().catch(reportError));

export function changeOptions(
  chatId: string | null,
  { preset, systemPrompt, settings, canvasSettings }: ChatOptions,
): void {
  const options = { preset, systemPrompt, settings, canvasSettings };
  if (chatId === null) {
    useDrafts.setState({ options });
    return;
  }
  if (unsaved && unsaved.chatId !== chatId) void saveOptions().catch(reportError);
  unsaved = { chatId, ...options };
  useEdit.setState({ edit: unsaved });
  clearTimeout(timer);
  timer = window.setTimeout(attempt, SAVE_DELAY_MS, saveOptions);
}

/** The options of a chat, or of the next new one. Null while the chat is on its way. */
export function useChatOptions(chatId: string | null): ChatOptions | null {
  const draft = useDrafts((drafts) => drafts.options);
  const chat = useOpenChat((open) => open.chat);
  const edit = useEdit((state) => state.edit);
  if (chatId === null) return draft;
  if (edit?.chatId === chatId) return edit;
  return chat?.id === chatId ? chat : null;
}
