import { useDeferredValue, useMemo, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import type { ListEntry } from '../../contract/works.ts';
import { hasCommandKey } from '../state/commands.ts';
import type { ListedWork } from '../state/works.ts';
import { useRemote } from '../state/remote.ts';
import { lastUndo } from '../state/trash-actions.ts';
import { WorkRow } from './work-row.tsx';
import { withPeriods } from './periods.ts';
import { useRowFocus } from './use-row-focus.ts';

/** An entry that has not changed keeps its object, so that its row is not drawn again. */
const known = new WeakMap<ListEntry, ListedWork>();

function listed(entries: ListEntry[], kind: ListedWork['kind']): ListedWork[] {
  return entries.map((entry) => {
    let item = known.get(entry);
    if (!item) known.set(entry, (item = { kind, ...entry }));
    return item;
  });
}

function onKeyDown(event: KeyboardEvent): void {
  const { key, target } = event;
  if (!(target instanceof Element) || target.matches('input')) return;
  const undo = key === 'z' && hasCommandKey(event.nativeEvent) && lastUndo();
  if (undo) {
    // An open canvas has a use of its own for these keys.
    event.stopPropagation();
    event.preventDefault();
    undo();
  }
  const row = target.closest('li');
  // The next row is always there to focus, since rows are mounted a little beyond what is on show.
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[key];
  if (next === undefined) return;
  event.preventDefault();
  next?.querySelector('button')?.focus();
}

export function WorkList({ currentId }: { currentId: string | null | undefined }): ReactNode {
  // Deferred, so that a long list is not drawn in the same task as the message that changed it.
  const chats = useDeferredValue(useRemote((remote) => remote.chats));
  const canvases = useRemote((remote) => remote.canvases);
  const works = useMemo(
    () =>
      [...listed(chats, 'chat'), ...listed(canvases, 'canvas')].sort(
        (a, b) => Number(b.pinned ?? 0) - Number(a.pinned ?? 0) || b.updatedAt - a.updatedAt,
      ),
    [chats, canvases],
  );
  const entries = useMemo(() => withPeriods(works), [works]);
  const list = useRef<HTMLDivElement>(null);
  const focus = useRowFocus(list, works);
  const tabStop = works.find(({ id }) => id === currentId) ?? works[0];
  const mounted = [tabStop && works.indexOf(tabStop), focus.index].filter((index) => index !== undefined);

  return (
    <div
      ref={list}
      data-works
      tabIndex={-1}
      className="mt-1 flex-1 overflow-y-auto px-2 pb-2 outline-none [overflow-anchor:none]"
      onKeyDown={onKeyDown}
      {...focus.handlers}
    >
      {!tabStop && <p className="px-2.5 pt-4 text-xs text-muted">Chats and canvases will gather here.</p>}
      <Virtualizer as="ul" item="li" data={entries} keepMounted={mounted}>
        {({ item, heading }) => (
          <WorkRow
            key={item.id}
            item={item}
            heading={heading}
            current={item.id === currentId}
            tabStop={item === tabStop}
          />
        )}
      </Virtualizer>
    </div>
  );
}
