import { Menu } from '@base-ui/react/menu';
import { Ellipsis } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { IconButton } from '../components/icon-button.tsx';
import { DocumentMenu } from '../sidebar/document-menu.tsx';
import { TitleInput } from '../sidebar/title-input.tsx';
import { startRenaming, useRenaming, type ListedDocument } from '../state/documents.ts';

/** What follows the heading of an open chat or canvas: its menu, and the field that renames it. */
export function DocumentControls({ item }: { item: ListedDocument }): ReactNode {
  const trigger = useRef<HTMLButtonElement>(null);
  const renaming = useRenaming(({ id }) => id === item.id);
  return (
    <>
      {renaming && (
        <TitleInput
          item={item}
          onDone={(byKeyboard) => {
            useRenaming.setState({ id: null });
            if (byKeyboard) trigger.current?.focus();
          }}
        />
      )}
      <Menu.Root>
        <Menu.Trigger
          ref={trigger}
          render={
            <IconButton label={item.kind === 'chat' ? 'Chat options' : 'Canvas options'}>
              <Ellipsis />
            </IconButton>
          }
        />
        <DocumentMenu item={item} onRename={() => startRenaming(item)} />
      </Menu.Root>
    </>
  );
}
