import { referenceTo, type Reference } from '../../contract/attachments.ts';
import type { ChatOptions, Message } from '../../contract/chats.ts';
import { attachedTo, detach } from './attachments.ts';
import { api } from '../connection/connection.ts';
import { saveOptions } from './chat-options.ts';
import { draftOf, setDraft, useDrafts } from './drafts.ts';
import { currentModel, keepCurrentModel } from './model-actions.ts';
import { useOpenChat } from './open-chat.ts';
import { savePreset, unlessDeleted } from './presets.ts';
import { useRemote } from './remote.ts';
import { attempt } from '../components/toasts.ts';
import { useView } from './view.ts';

function modelName(): string {
  const model = currentModel();
  if (!model) throw new Error('There is no model to answer. Add one under Models.');
  return model;
}

function newChatOptions(): ChatOptions {
  const { options } = useDrafts.getState();
  return { ...options, preset: unlessDeleted(useRemote.getState().presets, options.preset) };
}

/** A reply runs with the settings that are on show, so any change that still waits is stored first. */
async function saveSettings(): Promise<void> {
  await Promise.all([saveOptions(), savePreset(), keepCurrentModel()]);
}

/** The draft stays where it is until main has stored it, so a failure loses nothing. */
export async function sendDraft(chatId: string | null): Promise<void> {
  const text = draftOf(useDrafts.getState(), chatId);
  const files = attachedTo(chatId);
  const message = { text, model: modelName(), attached: files.map(referenceTo) };
  await saveSettings();
  let target = chatId;
  if (target === null) target = (await api().chats.start({ ...message, ...newChatOptions() })).chatId;
  else await api().chats.send({ ...message, chatId: target });

  const current = draftOf(useDrafts.getState(), chatId);
  setDraft(chatId, '');
  detach(chatId, files);
  setDraft(target, current.startsWith(text) ? current.slice(text.length) : current);
  if (useView.getState().chatId === chatId) useView.setState({ chatId: target });
}

/** Starts a reply from the current model, with the settings that are on show. */
export function replyWith(start: (model: string) => Promise<unknown>): void {
  attempt(async () => {
    await saveSettings();
    await start(modelName());
  });
}

export function regenerateReply(chatId: string, { id }: Message): void {
  replyWith((model) => api().chats.regenerate({ chatId, messageId: id, model }));
}

/** A model that chose to end a reply would only end it again. */
export function canContinue({ status, edited, parts }: Message): boolean {
  return parts.length > 0 && (status !== 'complete' || edited === true);
}

export function continueReply(chatId: string, { id }: Message): void {
  replyWith((model) => api().chats.continue({ chatId, messageId: id, model }));
}

export async function editMessage(
  chatId: string,
  messageId: string,
  text: string,
  attached?: Reference[],
): Promise<void> {
  await saveSettings();
  await api().chats.edit({ chatId, messageId, text, attached, model: currentModel() });
}

export function stopReply(): void {
  const { chat, stream } = useOpenChat.getState();
  if (chat && stream) attempt(() => api().chats.stop({ chatId: chat.id }));
}
