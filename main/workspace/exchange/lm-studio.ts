import type { ChatOptions, Message } from '../../../contract/chats.ts';
import { Fields as PresetFields } from '../../settings/presets/import/fields.ts';
import { fromLmStudio as readConfig } from '../../settings/presets/import/lm-studio.ts';
import { derivedId } from '../../support/derived-id.ts';
import { fieldsOf, listOf, stringOf, timeOf, type Fields } from './fields.ts';
import { titleOf, type FoundChat, type LeaveOut } from './found-chat.ts';
import { fileLeftOut, imageAt, joined, messageAfter, replyOf, type FoundImage, type Said } from './said.ts';

export function isFromLmStudio({ messages, perChatPredictionConfig }: Fields): boolean {
  if (!Array.isArray(messages)) return false;
  return perChatPredictionConfig !== undefined || messages.some((turn) => fieldsOf(turn).versions);
}

/** LM Studio has a list of turns, each with its versions. What follows a turn goes under its chosen version. */
export function fromLmStudio(chat: Fields, leaveOut: LeaveOut): FoundChat {
  const turns = listOf(chat.messages).map(fieldsOf);
  const started = timeOf(chat.createdAt, 1);
  // A chat of LM Studio has no id, and its name can change.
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

  if (stringOf(chat.preset) !== '') leaveOut('presets');
  if (stringOf(chat.clientInput).trim() !== '') leaveOut('drafts');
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
    systemPrompt: joined([systemPrompt || stringOf(chat.systemPrompt), ...instructions]),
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

const ENDINGS = new Map<unknown, Message['status']>([
  ['userStopped', 'stopped'],
  ['modelUnloaded', 'stopped'],
  ['failed', 'stopped'],
  ['maxPredictedTokensReached', 'length'],
  ['contextLengthReached', 'length'],
]);

/** One version of a message. Undefined if it showed nothing. */
function saidIn(version: Fields, leaveOut: LeaveOut): Said | undefined {
  const blocks = blocksOf(version, leaveOut);
  const images: FoundImage[] = [];
  const read = (chosen: Fields[]): string[] => chosen.map((block) => textIn(block, images, leaveOut));
  if (version.role === 'tool') {
    leaveOut('tools');
    return undefined;
  }
  if (version.role !== 'assistant' && (version.role === 'user' || !version.steps)) {
    const content = joined(read(blocks));
    return content ? { role: 'user', content, reasoning: '', images, model: null } : undefined;
  }

  const { thoughts = [], texts = [] } = Object.groupBy(blocks, ({ style }) =>
    fieldsOf(style).type === 'thinking' ? 'thoughts' : 'texts',
  );
  const words = replyOf(read(texts), read(thoughts));
  if (words.content + words.reasoning === '') return undefined;
  const { identifier, stats } = fieldsOf(blocks.findLast(({ genInfo }) => genInfo)?.genInfo);
  const model = stringOf(fieldsOf(version.senderInfo).senderName) || stringOf(identifier) || null;
  return {
    role: 'assistant',
    ...words,
    images,
    model,
    status: ENDINGS.get(fieldsOf(stats).stopReason) ?? 'complete',
  };
}

/** Only a reply has one: the id of each of its steps begins with the time. */
function timeIn(version: unknown): number | undefined {
  const { stepIdentifier } = fieldsOf(listOf(fieldsOf(version).steps)[0]);
  return timeOf(/^\d{13}(?=-)/.exec(stringOf(stepIdentifier))?.[0], 1);
}

/** A message is one block of content, or else steps, of which the others only tell how the work was going. */
function blocksOf(version: Fields, leaveOut: LeaveOut): Fields[] {
  const steps = Array.isArray(version.steps) ? version.steps.map(fieldsOf) : [version];
  if (!Array.isArray(version.steps) && version.content === undefined) leaveOut('unknown');
  for (const { type } of steps) if (type === 'citationBlock') leaveOut('citations');
  return steps.filter(({ content }) => content !== undefined);
}

/** Text comes in runs, such as of the tokens that a draft model guessed, with nothing between them. */
function textIn({ content }: Fields, images: FoundImage[], leaveOut: LeaveOut): string {
  const paragraphs: string[] = [];
  let run = '';
  for (const part of [content].flat()) {
    const { type, text = part, isStructural, fileType, name, fileIdentifier } = fieldsOf(part);
    if (type === 'file') {
      const isImage = fileType === 'image';
      paragraphs.push(
        run,
        isImage
          ? imageAt(fileIdentifier, name ?? fileIdentifier, images)
          : fileLeftOut(stringOf(name ?? fileIdentifier), leaveOut),
      );
      run = '';
    } else if (typeof text !== 'string') {
      leaveOut(stringOf(type).startsWith('toolCall') ? 'tools' : 'fields');
    } else if (isStructural !== true) {
      run += text;
    }
  }
  return joined([...paragraphs, run]);
}
