import {
  useDeferredValue,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type DOMAttributes,
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  type SyntheticEvent,
} from 'react';
import { Virtualizer } from 'virtua';
import type { ListEntry } from '../../contract/works.ts';
import { hasCommandKey } from '../state/commands.ts';
import { useRemote } from '../state/remote.ts';
import { lastUndo } from '../state/trash-actions.ts';
import type { ListedWork } from '../state/works.ts';
import { withPeriods } from './periods.ts';
import { WorkRow } from './work-row.tsx';

/** An entry that has not changed keeps its object, so that its row is not drawn again. */
const known = new WeakMap<ListEntry, ListedWork>();

interface RowFocus {
  /** The place of the row that the keyboard is on, which has to stay mounted. */
  index: number | undefined;
  handlers: DOMAttributes<HTMLElement>;
}

/** Keeps the keyboard's focus on its row when the row moves, on the next when it goes, and else on the empty list. */
function useRowFocus(list: RefObject<HTMLElement | null>, rows: { id: string }[]): RowFocus {
  const [held, setHeld] = useState<{ id: string | undefined; index: number } | null>(null);
  const place = rows.findIndex(({ id }) => id === held?.id);
  const index = held ? (place >= 0 ? place : Math.min(held.index, rows.length - 1)) : -1;
  const id = rows[index]?.id;
  const holding = held !== null;
  const lastId = useRef<string>(undefined);

  useLayoutEffect(() => {
    const element = list.current;
    if (!holding || !element) return;
    if (document.activeElement === document.body) element.focus();
    let frame = 0;
    // A row that has just been mounted is hidden until it has been measured.
    (function focusRow(): void {
      if (id === undefined || document.activeElement !== element) return;
      element.querySelector<HTMLElement>(`[data-row="${CSS.escape(id)}"] button`)?.focus();
      frame = requestAnimationFrame(focusRow);
    })();
    return () => cancelAnimationFrame(frame);
  }, [list, holding, id, index]);

  function hold({ target }: SyntheticEvent): void {
    // A row's menu lies outside the row, and its events come here too.
    const row = target instanceof Element ? target.closest<HTMLElement>('[data-row]') : null;
    lastId.current = row?.dataset.row ?? (target === list.current ? id : lastId.current);
    setHeld({
      id: lastId.current,
      index: Math.max(
        rows.findIndex((other) => other.id === lastId.current),
        0,
      ),
    });
  }

  return {
    index: index >= 0 ? index : undefined,
    handlers: {
      onKeyDownCapture: hold,
      onFocus: (event) => event.target.matches(':focus-visible') && hold(event),
      onBlur: () => setHeld(null),
    },
  };
}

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
