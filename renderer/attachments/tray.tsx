import type { ReactNode } from 'react';
import type { Attached } from '../../contract/attachments.ts';
import { formatCount } from '../../contract/format.ts';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { Refusals } from '../components/refusals.tsx';
import { COMPOSER_ID } from '../state/commands.ts';
import { showModels } from '../state/view.ts';
import { Chip, sizeOf } from './chip.tsx';
import { cancelReading, detach, dismissRefusals, keyOf, useTray } from '../state/attachments.ts';
import { countOf, type Cost } from './use-cost.ts';

/** Past this share of the room, the files crowd out the rest of the chat and the reply. */
const CROWDED = 0.75;

interface Props {
  chatId: string | null;
  /** Undefined where nothing is counted. */
  cost?: Cost;
}

export function backToComposer(): void {
  document.getElementById(COMPOSER_ID)?.focus();
}

function Fit({ cost, several }: { cost: Cost; several: boolean }): ReactNode {
  const { tokens, room, caveat, overflows } = cost;
  if (tokens === undefined || typeof room !== 'number' || tokens < room * CROWDED) return null;
  const takes = `${several ? 'These files take' : 'This file takes'} ${caveat ? 'about ' : ''}${formatCount(tokens, 'token')}`;
  const has = `the model’s context has room for ${Math.max(room, 0).toLocaleString('en-US')}`;
  return tokens >= room ? (
    <Notice level="error" className="mb-2" action={<Button onClick={showModels}>Models</Button>}>
      {overflows ? 'Too long to send' : 'Unlikely to fit'}. {takes}, and {has}. Attach less, or raise the
      context length.
    </Notice>
  ) : (
    <Notice level="warning" className="mb-2">
      {takes}, and {has}. That leaves little for the reply, and earlier messages will be left out.
    </Notice>
  );
}

/** What the user should know about the files, above the composer. */
export function TrayNotices({ chatId, cost }: Props): ReactNode {
  const { files, refusals } = useTray(chatId);
  const notes = files.flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`));
  const dismiss = (): void => {
    dismissRefusals(chatId);
    backToComposer();
  };
  return (
    <div className="max-h-[30vh] overflow-y-auto">
      <Refusals reasons={refusals} className="mb-2" onDismiss={dismiss} />
      {cost?.error !== undefined && (
        <Notice level="warning" className="mb-2">
          The tokens could not be counted. {cost.error}
        </Notice>
      )}
      {cost && <Fit cost={cost} several={files.length > 1} />}
      {notes.length > 0 && (
        <Notice
          level={files.some((file) => 'id' in file && file.notes.length > 0) ? 'warning' : 'info'}
          className="mb-2"
        >
          {notes.map((note, index) => (
            <p key={index}>{note}</p>
          ))}
        </Notice>
      )}
    </div>
  );
}

/** The files that will go with the message, each with its cost. */
export function Tray({ chatId, cost }: Props): ReactNode {
  const { files, readings } = useTray(chatId);
  if (files.length + readings.length === 0) return null;
  const describe = (file: Attached): string => {
    const count = cost ? countOf(cost, file) : null;
    if (count) return `${count.exact ? '' : 'about '}${formatCount(count.tokens, 'token')}`;
    return count === undefined && cost?.error === undefined ? 'Counting tokens…' : sizeOf(file);
  };
  return (
    <div className="px-2.5 pt-2.5">
      <ul
        aria-label="Attached files"
        aria-live="polite"
        className="flex max-h-40 flex-wrap gap-1.5 overflow-y-auto"
      >
        {files.map((file) => (
          <Chip
            key={keyOf(file)}
            name={file.name}
            detail={describe(file)}
            file={file}
            onRemove={() => {
              detach(chatId, [file]);
              backToComposer();
            }}
          />
        ))}
        {readings.map((reading) => (
          <Chip
            key={reading.key}
            name={reading.name}
            detail="Reading…"
            onRemove={() => {
              cancelReading(chatId, reading);
              backToComposer();
            }}
          />
        ))}
      </ul>
      {cost?.caveat && files.some((file) => 'id' in file) && (
        <p className="px-1.5 pt-1.5 text-xs text-muted">Estimated, since {cost.caveat}.</p>
      )}
    </div>
  );
}
