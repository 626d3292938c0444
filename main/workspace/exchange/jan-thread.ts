import { settingsPatchSchema, type SettingsPatch } from '../../../contract/settings.ts';
import { fieldsOf, listOf, SECOND, textOf, timeOf, type Fields, type LeaveOut } from './found-chat.ts';

/** What a thread.json says. The messages are in a file of their own, and name the thread by its id. */
export interface JanThread {
  title: unknown;
  pinned: boolean;
  createdAt: number | undefined;
  model: string | null;
  systemPrompt: string;
  parameters: Fields;
  /** The version of the first message that is on show. */
  rootId: unknown;
}

export function isJanThread({ object, id, assistants }: Fields): boolean {
  return object === 'thread' || (typeof id === 'string' && Array.isArray(assistants));
}

export function threadOf(thread: Fields): JanThread {
  const metadata = fieldsOf(thread.metadata);
  const assistant = fieldsOf(listOf(thread.assistants)[0]);
  const model = fieldsOf(assistant.model ?? thread.model);
  return {
    title: [thread.title, metadata.title].find((title) => title && title !== 'New Thread'),
    pinned: metadata.is_favorite === true || thread.isFavorite === true,
    createdAt: timeOf(thread.created_at ?? thread.created, SECOND),
    model: textOf(model.id).replace(/^\*$/, '') || null,
    systemPrompt: textOf(assistant.instructions),
    parameters: { ...fieldsOf(model.parameters), ...fieldsOf(assistant.parameters) },
    rootId: metadata.activeRootId,
  };
}

/** Jan's settings have llama.cpp's names, as Gesso's do. */
export function settingsOf({ parameters }: JanThread, leaveOut: LeaveOut): SettingsPatch {
  const settings: SettingsPatch = {};
  for (const [name, value] of Object.entries(parameters)) {
    // It changes no reply.
    if (name === 'stream') continue;
    const { data = {} } = settingsPatchSchema.safeParse({ [name]: value });
    if (Object.hasOwn(data, name)) Object.assign(settings, data);
    else leaveOut('settings');
  }
  return settings;
}
