import { useRef, type ReactNode } from 'react';
import { renameWork, type ListedWork } from '../state/works.ts';

interface Props {
  item: ListedWork;
  onDone: (byKeyboard: boolean) => void;
}

/** Renames on Enter or on being left. Escape, or an empty field, keeps the old title. */
export function TitleInput({ item, onDone }: Props): ReactNode {
  const done = useRef(false);
  function finish(value: string, byKeyboard: boolean): void {
    if (done.current) return;
    done.current = true;
    if (value.trim() && value !== item.title) renameWork(item, value.trim());
    onDone(byKeyboard);
  }

  return (
    <input
      autoFocus
      aria-label={item.kind === 'chat' ? 'Chat title' : 'Canvas title'}
      defaultValue={item.title}
      className="field h-8 w-full min-w-0 flex-1 rounded-lg"
      onFocus={(event) => {
        event.target.select();
      }}
      onBlur={(event) => {
        finish(event.target.value, false);
      }}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || !['Enter', 'Escape'].includes(event.key)) return;
        event.preventDefault();
        finish(event.key === 'Enter' ? event.currentTarget.value : '', true);
      }}
    />
  );
}
