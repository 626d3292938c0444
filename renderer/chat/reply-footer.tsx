import { Popover } from '@base-ui/react/popover';
import { clsx } from 'clsx';
import { FastForward, Pencil, RotateCcw, ScanText, SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Message } from '../../contract/chats.ts';
import { formatCount } from '../../contract/format.ts';
import { textOf } from '../../contract/parts.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../contract/settings.ts';
import { gainOf } from '../../contract/speculation-gain.ts';
import { CopyButton } from '../components/copy-button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { labelledCanvas, labelledSettings } from '../presets/labelled.ts';
import { ValueList } from '../presets/value-list.tsx';
import { canContinue, continueReply, regenerateReply } from '../state/chat-actions.ts';
import { openEditor } from '../state/chat-edits.ts';
import { COMPOSER_ID, focusOnceShown } from '../state/commands.ts';
import { inspects, toggleInspection, useInspection } from '../tokens/state.ts';
import { BranchButton } from './branch-button.tsx';
import { formatSpeed, speedOf } from './speed.ts';
import { VersionSwitcher } from './version-switcher.tsx';

const ALWAYS_SHOWN: (keyof Settings)[] = ['temperature', 'seed', 'top_k', 'top_p', 'min_p'];

function InspectButton({ message }: { message: Message }): ReactNode {
  const inspected = useInspection((inspection) => inspects(inspection, message));
  return (
    <IconButton
      label="Inspect tokens"
      Icon={ScanText}
      small
      data-inspect
      aria-pressed={inspected}
      onClick={() => toggleInspection(message)}
    />
  );
}

function Values({ message }: { message: Message }): ReactNode {
  const { model, settings, canvasSettings, presetName } = message;
  const isShown = (name: keyof Settings): boolean =>
    ALWAYS_SHOWN.includes(name) ||
    JSON.stringify(settings?.[name]) !== JSON.stringify(DEFAULT_SETTINGS[name]);
  const values = canvasSettings ? labelledCanvas(canvasSettings) : labelledSettings(settings ?? {}, isShown);
  return (
    <>
      <Popover.Title className="font-semibold">Settings of this reply</Popover.Title>
      <ValueList
        values={[['Model', model ?? 'Unknown'], ['Preset', presetName ?? 'None'], ...values]}
        className="my-2 flex flex-col gap-1"
      />
      <p className="text-xs text-muted">Every other setting had its default.</p>
    </>
  );
}

/** What a reply ran with. */
function ReplySettings({ message }: { message: Message }): ReactNode {
  if (!message.settings) return null;
  return (
    <Popover.Root>
      <Popover.Trigger
        render={<IconButton label="Settings of this reply" Icon={SlidersHorizontal} small />}
      />
      <Popover.Portal>
        <Popover.Positioner align="start" sideOffset={4} collisionPadding={8}>
          <Popover.Popup className="popup max-h-(--available-height) w-80 overflow-y-auto px-4 py-3">
            <Values message={message} />
          </Popover.Popup>
        </Popover.Positioner>
      </Popover.Portal>
    </Popover.Root>
  );
}

function endingOf({ status, parts, settings, usage }: Message): string | null {
  if (status === 'stopped') return 'Stopped';
  if (status === 'complete' && textOf(parts).trim() === '') return 'The model ended without an answer';
  if (status !== 'length') return null;
  const limited = usage !== null && usage.completion_tokens === settings?.max_tokens;
  return limited ? 'Cut off at the length set in Sampling' : 'Cut off: the model ran out of room';
}

interface Props {
  chatId: string;
  message: Message;
  last: boolean;
}

export function ReplyFooter({ chatId, message, last }: Props): ReactNode {
  const ending = endingOf(message);
  const speed = speedOf(message);
  const gain = message.timings && gainOf(message.timings);
  const facts = [
    message.edited && 'Edited',
    speed !== null && formatSpeed(speed),
    gain && `${gain.toFixed(1)} times as fast by guessing ahead`,
    message.usage && formatCount(message.usage.completion_tokens, 'token'),
    message.model,
    message.presetName,
  ]
    .filter(Boolean)
    .join(' · ');
  const quiet =
    !last &&
    'opacity-0 transition-opacity group-focus-within/reply:opacity-100 group-hover/reply:opacity-100 has-data-popup-open:opacity-100';
  // The button gives way to the new reply's progress, so the focus needs somewhere to go.
  const starting = (start: typeof regenerateReply) => (): void => {
    start(chatId, message);
    focusOnceShown(COMPOSER_ID);
  };

  return (
    <>
      <div className="mr-2.5 -ml-2 shrink-0 empty:hidden">
        <VersionSwitcher chatId={chatId} message={message} />
      </div>
      {ending && (
        <span className="mr-3.5 shrink-0 rounded-full bg-tint px-2 py-0.5 font-medium">{ending}</span>
      )}
      <div className={clsx('-ml-1.5 flex min-w-0 flex-1 basis-44 items-center', quiet)}>
        {textOf(message.parts) && <CopyButton label="Copy reply" text={() => textOf(message.parts)} />}
        <BranchButton label="Edit reply" Icon={Pencil} small onClick={() => openEditor(chatId, message)} />
        {!(last && message.status === 'failed') && (
          <BranchButton
            label={last ? 'Try again' : 'Try again from here'}
            Icon={RotateCcw}
            small
            onClick={starting(regenerateReply)}
          />
        )}
        {canContinue(message) && (
          <BranchButton label="Continue" Icon={FastForward} small onClick={starting(continueReply)} />
        )}
        <InspectButton message={message} />
        <ReplySettings message={message} />
        <span title={facts} className="ml-1.5 truncate">
          {facts}
        </span>
      </div>
    </>
  );
}
