import { commandSchema, type Command } from '../../contract/app.ts';
import { focusAtEnd } from '../components/prompt-box.tsx';
import { reportError } from '../components/toasts.ts';
import { subscribe } from '../connection/connection.ts';
import { stopRun } from './canvas-actions.ts';
import { stopReply } from './chat-actions.ts';
import { stopComparison } from './comparison.ts';
import { pickModel } from './model-actions.ts';
import { useRemote } from './remote.ts';
import {
  openCanvas,
  openChat,
  showModels,
  showPresets,
  togglePalette,
  togglePanel,
  toggleSidebar,
  useView,
} from './view.ts';

export const COMPOSER_ID = 'composer';
export const ADD_MODEL_ID = 'add-model';

const IS_MAC = navigator.userAgent.includes('Mac');

/** Each is pressed with Command or Control. A capital also takes Shift. */
const MENU_KEYS: Record<Command, string> = {
  'new-chat': 'n',
  'new-canvas': 'N',
  'open-model': 'o',
  'show-compare': 'X',
  'show-models': 'M',
  'show-presets': 'Y',
  'show-api': 'L',
  stop: '.',
  'toggle-palette': 'k',
  'toggle-sidebar': 'b',
  'toggle-sampling': 'i',
  'toggle-activity': 'A',
};

/** A browser never lets a page have the keys that open a window. */
const BROWSER_KEYS: Record<Command, string> = { ...MENU_KEYS, 'new-chat': 'O', 'new-canvas': 'e' };

function onDesktop(): boolean {
  return useRemote.getState().info?.host === 'desktop';
}

export function focusOnceShown(id: string): void {
  requestAnimationFrame(() => document.getElementById(id)?.focus());
}

/** What stops the work that each screen shows. */
const STOPPERS: Partial<Record<string, () => void>> = {
  chat: stopReply,
  canvas: stopRun,
  compare: stopComparison,
};

export const COMMANDS: Record<Command, () => void> = {
  'new-chat': () => {
    openChat(null);
    focusOnceShown(COMPOSER_ID);
  },
  'new-canvas': () => {
    openCanvas(null);
    focusOnceShown(COMPOSER_ID);
  },
  'open-model': () => {
    showModels();
    if (onDesktop()) pickModel('gguf');
    else focusOnceShown(ADD_MODEL_ID);
  },
  'show-compare': () => useView.setState({ screen: 'compare' }),
  'show-models': showModels,
  'show-presets': showPresets,
  'show-api': () => useView.setState({ screen: 'api' }),
  stop: () => (STOPPERS[useView.getState().screen] ?? stopReply)(),
  'toggle-palette': togglePalette,
  'toggle-sidebar': toggleSidebar,
  'toggle-sampling': () => {
    togglePanel('sampling');
  },
  'toggle-activity': () => {
    togglePanel('activity');
  },
};

export function shortcutOf(command: Command): string {
  return formatKey((onDesktop() ? MENU_KEYS : BROWSER_KEYS)[command]);
}

/** The props of a button that runs a command. */
export function runs(command: Command): { shortcut: string; onClick: () => void } {
  return { shortcut: shortcutOf(command), onClick: COMMANDS[command] };
}

/** A key with Command or Control, as this platform writes it. */
export function formatKey(key: string): string {
  const shift = key !== key.toLowerCase();
  return (IS_MAC ? `${shift ? '⇧' : ''}⌘` : `Ctrl+${shift ? 'Shift+' : ''}`) + key.toUpperCase();
}

export function hasCommandKey({ altKey, metaKey, ctrlKey }: KeyboardEvent): boolean {
  return !altKey && (IS_MAC ? metaKey : ctrlKey);
}

/** A letter that is typed where nothing takes it goes to the composer, and so sets nothing off. */
function typeInComposer({ key, ctrlKey, metaKey }: KeyboardEvent, target: Element): void {
  const isText = /^(\S|Dead|Process)$/u.test(key) && !ctrlKey && !metaKey;
  const composer = document.getElementById(COMPOSER_ID);
  const taken = target.matches('textarea, select, input:not([type=range])');
  if (isText && !taken && composer instanceof HTMLTextAreaElement) focusAtEnd(composer);
}

function onKeyDown(event: KeyboardEvent): void {
  const { target } = event;
  if (event.defaultPrevented || event.isComposing) return;
  // In a menu or a dialog, Escape means only "close this", also when it is still held after that.
  if (target instanceof Element && !target.closest('[role=menu], [role=dialog], [role=alertdialog]')) {
    if (event.key === 'Escape' && !event.repeat) STOPPERS[useView.getState().screen]?.();
    typeInComposer(event, target);
  }
  if (onDesktop() || !hasCommandKey(event)) return;
  const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  const command = commandSchema.options.find((option) => BROWSER_KEYS[option] === key);
  if (!command) return;
  event.preventDefault();
  COMMANDS[command]();
}

/** On the desktop the native menu owns the keys; in a browser the page does. */
export function listenForCommands(): void {
  window.addEventListener('keydown', onKeyDown);
  subscribe(
    (client) => client.app.commands(),
    (command) => {
      COMMANDS[command]();
    },
    reportError,
  );
}
