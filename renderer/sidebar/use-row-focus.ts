import {
  useLayoutEffect,
  useRef,
  useState,
  type DOMAttributes,
  type RefObject,
  type SyntheticEvent,
} from 'react';

interface RowFocus {
  /** The place of the row that the keyboard is on, which has to stay mounted. */
  index: number | undefined;
  handlers: DOMAttributes<HTMLElement>;
}

/** Keeps the keyboard's focus on its row when the row moves, on the next when it goes, and else on the empty list. */
export function useRowFocus(list: RefObject<HTMLElement | null>, rows: { id: string }[]): RowFocus {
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
