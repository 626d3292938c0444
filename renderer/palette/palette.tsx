import { Autocomplete } from '@base-ui/react/autocomplete';
import { Dialog } from '@base-ui/react/dialog';
import { Search } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { Notice } from '../components/notice.tsx';
import { usePalette } from '../state/view.ts';
import { useSections, type Choice, type Section } from './use-sections.ts';

function choose({ run, stays }: Choice): void {
  if (stays) {
    run();
    return;
  }
  flushSync(() => usePalette.setState({ open: false }));
  // The dialog first hands the focus back, so that the choice may then move it.
  setTimeout(run);
}

function Row({ choice }: { choice: Choice }): ReactNode {
  const { title, Icon, note, snippet } = choice;
  return (
    <Autocomplete.Item
      value={choice}
      className="menu-item items-start gap-2.5 py-1.5"
      onClick={() => choose(choice)}
    >
      <Icon className="mt-0.5 text-muted" />
      <div className="min-w-0 flex-1">
        <div className="flex items-baseline gap-4">
          <span className="flex-1 truncate">{title}</span>
          <span className="shrink-0 text-xs text-muted">{note}</span>
        </div>
        {snippet && (
          <p className="line-clamp-2 text-xs wrap-anywhere text-muted">
            {snippet.map(({ text, matches }, index) =>
              matches ? (
                <mark key={index} className="rounded-xs bg-accent/20 text-ink">
                  {text}
                </mark>
              ) : (
                text
              ),
            )}
          </p>
        )}
      </div>
    </Autocomplete.Item>
  );
}

function Finder(): ReactNode {
  const [text, setText] = useState('');
  const query = text.trim();
  const { sections, searching, error } = useSections(query);

  return (
    <Autocomplete.Root
      open
      inline
      mode="none"
      items={sections}
      value={text}
      onValueChange={(value, { reason }) => reason !== 'item-press' && setText(value)}
      itemToStringValue={({ title }: Choice) => title}
      autoHighlight="always"
      keepHighlight
    >
      <div className="flex shrink-0 items-center gap-2.5 border-b px-4">
        <Search className="text-muted" />
        <Autocomplete.Input
          aria-label="Search"
          placeholder="Search chats, commands, models and presets"
          className="h-12 min-w-0 flex-1 text-base outline-none"
        />
      </div>
      {error !== null && (
        <Notice level="error" className="mx-1.5 mt-1.5">
          Messages could not be searched. {error}
        </Notice>
      )}
      <Autocomplete.List
        aria-label="Results"
        aria-busy={searching}
        className="scroll-py-9 overflow-y-auto overscroll-contain p-1.5 empty:hidden"
      >
        {({ name, items }: Section) => (
          <Autocomplete.Group key={name} items={items}>
            <Autocomplete.GroupLabel className="px-2.5 pt-2 pb-1 text-xs font-medium text-muted">
              {name}
            </Autocomplete.GroupLabel>
            <Autocomplete.Collection>
              {(choice: Choice) => <Row key={choice.key} choice={choice} />}
            </Autocomplete.Collection>
          </Autocomplete.Group>
        )}
      </Autocomplete.List>
      <Autocomplete.Empty className="truncate px-6 text-center text-muted not-empty:py-9">
        {searching ? 'Searching…' : `Nothing matches “${query}”`}
      </Autocomplete.Empty>
    </Autocomplete.Root>
  );
}

/** One field that reaches every command, chat, message, model and preset. */
export function Palette(): ReactNode {
  if (!usePalette(({ open }) => open)) return null;
  return (
    <Dialog.Root open onOpenChange={(open) => usePalette.setState({ open })}>
      <Dialog.Portal>
        <Dialog.Backdrop className="fixed inset-0 bg-canvas/60" />
        <Dialog.Popup
          aria-label="Search and commands"
          className="popup fixed inset-x-4 top-[12vh] mx-auto flex max-h-[min(32rem,76vh)] max-w-xl animate-arrive flex-col overflow-hidden p-0 [app-region:no-drag]"
        >
          <Finder />
          <Dialog.Close className="sr-only">Close</Dialog.Close>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
