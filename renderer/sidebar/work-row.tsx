import { Menu } from '@base-ui/react/menu';
import { clsx } from 'clsx';
import { Brush, Ellipsis } from 'lucide-react';
import { memo, useRef, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { COMPOSER_ID, hasCommandKey } from '../state/commands.ts';
import { deleteWork, openWork, togglePin, type ListedWork } from '../state/works.ts';
import { WorkMenu } from './work-menu.tsx';
import type { Entry } from './periods.ts';
import { TitleInput } from './title-input.tsx';

interface Props extends Entry<ListedWork> {
  current: boolean;
  /** The list is one stop for Tab; the arrow keys move within it. */
  tabStop: boolean;
}

export const WorkRow = memo(function WorkRow({ item, heading, current, tabStop }: Props): ReactNode {
  const button = useRef<HTMLButtonElement>(null);
  const [renaming, setRenaming] = useState(false);
  const [menuOpen, setMenuOpen] = useState(false);
  const startRenaming = (): void => {
    setRenaming(true);
  };

  function finishRenaming(byKeyboard: boolean): void {
    flushSync(() => {
      setRenaming(false);
    });
    if (byKeyboard) button.current?.focus();
  }

  return (
    <div data-row={item.id} className="pb-px">
      {heading && <h2 className="px-2.5 pt-4 pb-1 text-xs font-medium text-muted">{heading}</h2>}
      {renaming ? (
        <TitleInput item={item} onDone={finishRenaming} />
      ) : (
        <div
          className={clsx(
            'group flex h-8 items-center rounded-lg',
            current ? 'bg-selected' : 'hover:bg-hover',
            menuOpen && !current && 'bg-hover',
          )}
          onContextMenu={(event) => {
            event.preventDefault();
            setMenuOpen(true);
          }}
        >
          <button
            ref={button}
            type="button"
            tabIndex={tabStop ? 0 : -1}
            aria-description={item.kind === 'canvas' ? 'Canvas' : undefined}
            aria-current={current ? 'page' : undefined}
            className="h-full min-w-0 flex-1 truncate rounded-lg px-2.5 text-left -outline-offset-2"
            onClick={({ currentTarget }) => {
              // What is typed next is meant for the document. A composer that is yet to appear takes a free focus.
              currentTarget.blur();
              openWork(item);
              document.getElementById(COMPOSER_ID)?.focus();
            }}
            onKeyDown={(event) => {
              const { key, repeat, ctrlKey, metaKey, nativeEvent } = event;
              if (key === 'F2') startRenaming();
              else if (key === 'Delete' || (key === 'Backspace' && hasCommandKey(nativeEvent)))
                deleteWork(item);
              else if (key !== 'p' || ctrlKey || metaKey) return;
              else if (!repeat) togglePin(item);
              event.preventDefault();
            }}
          >
            {item.kind === 'canvas' && <Brush className="mr-1.5 inline size-3.5 align-[-2px] text-muted" />}
            {item.title}
          </button>
          <Menu.Root open={menuOpen} onOpenChange={setMenuOpen}>
            <Menu.Trigger
              aria-label={`Options for ${item.title}`}
              tabIndex={-1}
              className="grid h-6 w-0 shrink-0 place-items-center overflow-hidden rounded-md text-muted group-hover:mr-1 group-hover:w-6 hover:text-ink focus:mr-1 focus:w-6 data-popup-open:mr-1 data-popup-open:w-6"
            >
              <Ellipsis />
            </Menu.Trigger>
            <WorkMenu item={item} onRename={startRenaming} inList />
          </Menu.Root>
        </div>
      )}
    </div>
  );
});
