import { Box, Brush, MessageSquare, Server, SwatchBook, Trash2, type LucideIcon } from 'lucide-react';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import { formatBytes, formatCount } from '../../contract/format.ts';
import {
  bytesHeld,
  formatTimeLeft,
  TRASH_KIND_TITLES,
  type TrashItem,
  type TrashKind,
} from '../../contract/trash.ts';
import { Button } from '../components/button.tsx';
import { Placeholder } from '../components/placeholder.tsx';
import { useNow } from '../components/use-now.ts';
import { ScreenHeader } from '../header/screen-header.tsx';
import { useRemote } from '../state/remote.ts';
import { erase, restore, restoreAll } from '../state/trash-actions.ts';

const TICK_MS = 30_000;

const ICONS: Record<TrashKind, LucideIcon> = {
  chat: MessageSquare,
  canvas: Brush,
  preset: SwatchBook,
  model: Box,
  remote: Server,
};

function Row({ item, now }: { item: TrashItem; now: number }): ReactNode {
  const { kind, name, detail, bytes, erasesAt } = item;
  const Icon = ICONS[kind];
  const space = bytes > 0 ? formatBytes(bytes) : kind === 'model' && 'Its file stays';
  return (
    <div className="flex flex-wrap items-center justify-end gap-1 px-4 py-3">
      <div className="relative mr-1 min-w-0 flex-1 basis-72 pl-7.5">
        <Icon className="absolute top-0.5 left-0 text-muted" />
        <p title={name} className="truncate font-medium select-text">
          {name || 'Untitled'}
        </p>
        <p className="text-muted">
          {[TRASH_KIND_TITLES[kind], space].filter(Boolean).join(' · ')} ·{' '}
          <span title={new Date(erasesAt).toLocaleString()} className="whitespace-nowrap">
            Erased {formatTimeLeft(item, now)}
          </span>
        </p>
        {detail !== null && (
          <p title={detail} className="truncate text-xs text-muted select-text">
            {detail}
          </p>
        )}
      </div>
      <div className="flex gap-1">
        <Button aria-label={`Restore ${name}`} onClick={() => restore(item)}>
          Restore
        </Button>
        <Button look="quiet" aria-label={`Erase ${name}`} onClick={() => erase([item])}>
          Erase
        </Button>
      </div>
    </div>
  );
}

function Items({ items }: { items: TrashItem[] }): ReactNode {
  const now = useNow(TICK_MS);
  const held = bytesHeld(items);
  return (
    <div className="mx-auto flex min-h-0 w-full max-w-column flex-col gap-3 px-6 pt-4 pb-6">
      <div className="flex flex-wrap items-center justify-end gap-2">
        <div className="flex-1 basis-72">
          <h2 className="text-base font-semibold tabular-nums">
            {formatCount(items.length, 'item')}
            {held > 0 && ` · ${formatBytes(held)}`}
          </h2>
          <p className="text-muted">Each is erased for good a day after you deleted it.</p>
        </div>
        <Button onClick={() => restoreAll(items)}>Restore all</Button>
        <Button className="text-danger" onClick={() => erase(items)}>
          Empty the Trash
        </Button>
      </div>
      <div className="overflow-y-auto rounded-xl border bg-raised [overflow-anchor:none] [&_li+li]:border-t">
        <Virtualizer as="ul" item="li" data={items}>
          {(item) => <Row key={`${item.kind} ${item.id}`} item={item} now={now} />}
        </Virtualizer>
      </div>
    </div>
  );
}

export function TrashScreen(): ReactNode {
  const items = useRemote((remote) => remote.trash);
  const screen = useRef<HTMLDivElement>(null);
  // A row takes the focus with it as it leaves. The screen catches it, where no key acts on another row.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) screen.current?.focus();
  }, [items]);
  return (
    <>
      <ScreenHeader title="Trash" />
      <div ref={screen} tabIndex={-1} className="flex min-h-0 flex-1 flex-col outline-none">
        {items.length > 0 ? (
          <Items items={items} />
        ) : (
          <Placeholder icon={<Trash2 />} title="The Trash is empty">
            Chats, canvases, presets, models and remote engines that you delete wait here for a day, in case
            you want them back.
          </Placeholder>
        )}
      </div>
    </>
  );
}
