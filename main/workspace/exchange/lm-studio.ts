import type { ChatOptions, Message } from '../../../contract/chats.ts';
import { Fields as PresetFields } from '../../settings/presets/import/fields.ts';
import { fromLmStudio as readConfig } from '../../settings/presets/import/lm-studio.ts';
import { derivedId } from '../../support/derived-id.ts';
import { fieldsOf, listOf, textOf, timeOf, titleOf } from './found-chat.ts';
import type { Fields, FoundChat, LeaveOut } from './found-chat.ts';
import { saidIn, timeIn } from './lm-studio-message.ts';
import { joined, messageAfter } from './said.ts';

export function isFromLmStudio({ messages, perChatPredictionConfig }: Fields): boolean {
  if (!Array.isArray(messages)) return false;
  return perChatPredictionConfig !== undefined || messages.some((turn) => fieldsOf(turn).versions);
}

/** LM Studio has a list of turns, each with its versions. What follows a turn goes under its chosen version. */
export function fromLmStudio(chat: Fields, leaveOut: LeaveOut): FoundChat {
  const turns = listOf(chat.messages).map(fieldsOf);
  const started = timeOf(chat.createdAt, 1);
  // It has no id, and its name can change.
  const id = derivedId('lm-studio', JSON.stringify(started ?? turns[0] ?? null));
  const createdAt = started ?? Date.now();

  const messages: Message[] = [];
  const instructions: string[] = [];
  let leaf: Message | undefined;
  for (const [index, turn] of turns.entries()) {
    const versions = listOf(turn.versions).map(fieldsOf);
    if (versions.length === 0) leaveOut('unknown');
    const chosen = versions[Number(turn.currentlySelected ?? NaN)] ?? versions.at(-1);
    const answeredAt = timeIn(listOf(turns[index + 1]?.versions)[0]);
    const parent = leaf;
    const alike = new Map<string, number>();
    for (const version of versions) {
      const said = saidIn(version, leaveOut);
      if (!said) continue;
      if (version.role === 'system') {
        if (version === chosen) instructions.push(said.content);
        else leaveOut('instructions');
        continue;
      }
      const count = alike.get(said.content) ?? 0;
      alike.set(said.content, count + 1);
      const time = timeIn(version) ?? answeredAt ?? parent?.createdAt ?? createdAt;
      const message = messageAfter(parent, id, { ...said, key: String(count), createdAt: time });
      messages.push(message);
      // If the chosen version is empty, another stands in for it.
      if (version === chosen || leaf === parent) leaf = message;
    }
  }

  if (textOf(chat.preset) !== '') leaveOut('presets');
  if (textOf(chat.clientInput).trim() !== '') leaveOut('drafts');
  for (const note of [chat.notes].flat()) if (note) leaveOut('notes');
  const { systemPrompt, settings } = optionsOf(chat, leaveOut);
  const times = [chat.userLastMessagedAt, chat.assistantLastMessagedAt].map((time) => timeOf(time, 1) ?? 0);
  const tree = {
    id,
    title: titleOf(chat.name, messages),
    pinned: chat.pinned === true,
    createdAt,
    updatedAt: Math.max(...times, leaf?.createdAt ?? createdAt),
    leafId: leaf?.id ?? null,
    systemPrompt: joined([systemPrompt || textOf(chat.systemPrompt), ...instructions]),
    settings,
    messages,
  };
  return { tree, texts: new Map() };
}

/** A chat's own settings are spelt as a preset's are. Each is read by itself, so that a bad one costs no other. */
function optionsOf(chat: Fields, leaveOut: LeaveOut): Pick<ChatOptions, 'systemPrompt' | 'settings'> {
  const options = { systemPrompt: '', settings: {} };
  if (chat.usePerChatPredictionConfig === false) return options;
  for (const field of listOf(fieldsOf(chat.perChatPredictionConfig).fields)) {
    try {
      const draft = readConfig(PresetFields.of('config', { operation: { fields: [field] } }), {});
      if (draft.warnings.length > 0 || Object.keys(draft.load).length > 0) leaveOut('settings');
      options.systemPrompt ||= draft.systemPrompt;
      Object.assign(options.settings, draft.settings);
    } catch {
      leaveOut('fields');
    }
  }
  return options;
}
