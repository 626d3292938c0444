import {
  Activity,
  Box,
  Brush,
  Columns2,
  FastForward,
  FileDown,
  FileJson,
  FileUp,
  FolderOpen,
  FolderPlus,
  MessageSquareText,
  PanelLeft,
  Paperclip,
  Pencil,
  Pin,
  PinOff,
  Plug,
  RotateCcw,
  ScanText,
  Search,
  SlidersHorizontal,
  Square,
  SquarePen,
  SwatchBook,
  Trash2,
  Undo2,
  type LucideIcon,
} from 'lucide-react';
import type { Command } from '../../contract/app.ts';
import type { Message } from '../../contract/chats.ts';
import { pickAttachments, trayOnShow } from '../state/attachments.ts';
import { exportAllChats, exportChat, showChatFiles } from '../exchange/actions.ts';
import { searchHub } from '../state/hub.ts';
import { askForFolder } from '../models/folders.tsx';
import { COMMANDS } from '../state/commands.ts';
import { canContinue, continueReply, regenerateReply, stopReply } from '../state/chat-actions.ts';
import { openEditor } from '../state/chat-edits.ts';
import { deleteWork, openedWork, startRenaming, togglePin, type ListedWork } from '../state/works.ts';
import { useOpenChat } from '../state/open-chat.ts';
import { showTrash, useView } from '../state/view.ts';
import { toggleInspection } from '../tokens/state.ts';
import { lastUndo } from '../state/trash-actions.ts';

export interface Action {
  title: string;
  Icon: LucideIcon;
  run: () => void;
  /** Whether it is on offer just now. By default it always is. */
  when?: () => boolean;
  /** Other words that find it. */
  keywords?: string;
  /** The command whose keys it shows. */
  command?: Command;
  /** It is listed after the others, and is never the row that Enter takes by default. */
  destructive?: boolean;
}

type Behaviour = Pick<Action, 'run' | 'when' | 'command'>;

function command(name: Command): Behaviour {
  return { command: name, run: () => COMMANDS[name]() };
}

/** An action on something that may not be there. */
function on<Target>(find: () => Target | undefined, act: (target: Target) => void): Behaviour {
  const run = (): void => {
    const target = find();
    if (target) act(target);
  };
  return { run, when: () => find() !== undefined };
}

function onWork(act: (item: ListedWork) => void, suits?: (item: ListedWork) => boolean): Behaviour {
  return on(() => [openedWork()].find((item) => item && (suits?.(item) ?? true)), act);
}

/** An action on the last message of that role, in a chat that is on show and at rest. */
function onLast(
  role: Message['role'],
  act: (chatId: string, message: Message) => void,
  suits: (message: Message) => boolean = () => true,
): Behaviour {
  const find = (): [string, Message] | undefined => {
    const { chat, stream } = useOpenChat.getState();
    if (!chat || stream || useView.getState().screen !== 'chat') return undefined;
    const message = chat.messages.findLast((other) => other.role === role);
    return message && suits(message) ? [chat.id, message] : undefined;
  };
  return on(find, (target) => act(...target));
}

const isChat = ({ kind }: ListedWork): boolean => kind === 'chat';

function editSystemPrompt(): void {
  useView.setState({ screen: 'chat', panel: 'sampling' });
  requestAnimationFrame(() => document.querySelector<HTMLElement>('[data-system-prompt] textarea')?.focus());
}

/** The palette's commands, in the order that it lists them. */
export const ACTIONS: Action[] = [
  { title: 'New chat', Icon: SquarePen, ...command('new-chat') },
  { title: 'New canvas', Icon: Brush, ...command('new-canvas') },
  {
    title: 'Stop the reply',
    Icon: Square,
    command: 'stop',
    run: stopReply,
    when: () => !!useOpenChat.getState().stream,
  },
  {
    title: 'Try the last reply again',
    Icon: RotateCcw,
    keywords: 'regenerate retry',
    ...onLast('assistant', regenerateReply),
  },
  { title: 'Continue the last reply', Icon: FastForward, ...onLast('assistant', continueReply, canContinue) },
  { title: 'Edit your last message', Icon: Pencil, ...onLast('user', openEditor) },
  { title: 'Edit the last reply', Icon: Pencil, ...onLast('assistant', openEditor) },
  {
    title: 'Inspect the last reply’s tokens',
    Icon: ScanText,
    ...onLast('assistant', (_, message) => toggleInspection(message)),
  },
  { title: 'Compare presets or models', Icon: Columns2, ...command('show-compare') },
  { title: 'Edit the system prompt', Icon: MessageSquareText, run: editSystemPrompt },
  { title: 'Rename', Icon: Pencil, keywords: 'title chat canvas', ...onWork(startRenaming) },
  { title: 'Pin', Icon: Pin, keywords: 'chat canvas', ...onWork(togglePin, ({ pinned }) => !pinned) },
  {
    title: 'Unpin',
    Icon: PinOff,
    keywords: 'chat canvas',
    ...onWork(togglePin, ({ pinned }) => !!pinned),
  },
  {
    title: 'Delete',
    Icon: Trash2,
    keywords: 'remove chat canvas',
    destructive: true,
    ...onWork(deleteWork),
  },
  {
    title: 'Undo the last deletion',
    Icon: Undo2,
    keywords: 'restore recover chat canvas',
    ...on(lastUndo, (undo) => undo()),
  },
  {
    title: 'Attach files…',
    Icon: Paperclip,
    keywords: 'pdf',
    run: () => pickAttachments(trayOnShow() ?? null),
    when: () => trayOnShow() !== undefined,
  },
  {
    title: 'Export as Markdown',
    Icon: FileDown,
    ...onWork((chat) => exportChat(chat, 'markdown'), isChat),
  },
  { title: 'Export as JSON', Icon: FileJson, ...onWork((chat) => exportChat(chat, 'json'), isChat) },
  { title: 'Export all chats', Icon: FileJson, keywords: 'backup', run: exportAllChats },
  { title: 'Import chats…', Icon: FileUp, keywords: 'chatgpt jan lm studio', run: showChatFiles },
  { title: 'Models', Icon: Box, keywords: 'library', ...command('show-models') },
  { title: 'Search Hugging Face', Icon: Search, keywords: 'download find model', run: searchHub },
  { title: 'Add a folder of models…', Icon: FolderPlus, keywords: 'scan disk', run: askForFolder },
  { title: 'Open a model…', Icon: FolderOpen, keywords: 'add gguf', ...command('open-model') },
  { title: 'Presets', Icon: SwatchBook, ...command('show-presets') },
  { title: 'Trash', Icon: Trash2, keywords: 'bin deleted restore recover', run: showTrash },
  { title: 'API', Icon: Plug, keywords: 'server', ...command('show-api') },
  {
    title: 'Sampling',
    Icon: SlidersHorizontal,
    keywords: 'settings temperature',
    ...command('toggle-sampling'),
  },
  { title: 'Activity', Icon: Activity, keywords: 'log', ...command('toggle-activity') },
  { title: 'Show or hide the sidebar', Icon: PanelLeft, ...command('toggle-sidebar') },
];
