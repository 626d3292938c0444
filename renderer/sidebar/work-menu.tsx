import { Menu } from '@base-ui/react/menu';
import { FileDown, FileJson, Pencil, Pin, PinOff, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { MenuItem } from '../components/menu-item.tsx';
import { exportChat } from '../exchange/actions.ts';
import { deleteWork, togglePin, type ListedWork } from '../state/works.ts';

interface Props {
  item: ListedWork;
  onRename: () => void;
  /** Whether it belongs to a row of the sidebar, which has keys of its own. */
  inList?: boolean;
}

/** What can be done with a chat or a canvas as a whole. It goes inside a `Menu.Root`. */
export function WorkMenu({ item, onRename, inList }: Props): ReactNode {
  const key = (name: string): ReactNode =>
    inList && (
      <span aria-hidden className="ml-auto text-xs text-muted">
        {name}
      </span>
    );
  return (
    <Menu.Portal>
      <Menu.Positioner align={inList ? 'start' : 'end'} sideOffset={4}>
        <Menu.Popup className="popup min-w-48">
          <MenuItem
            Icon={item.pinned ? PinOff : Pin}
            label={item.pinned ? 'Unpin' : 'Pin'}
            onClick={() => togglePin(item)}
          >
            {key('P')}
          </MenuItem>
          <MenuItem Icon={Pencil} label="Rename" onClick={onRename}>
            {key('F2')}
          </MenuItem>
          {item.kind === 'chat' && (
            <>
              <Menu.Separator className="menu-separator" />
              <MenuItem
                Icon={FileDown}
                label="Export as Markdown"
                onClick={() => exportChat(item, 'markdown')}
              />
              <MenuItem Icon={FileJson} label="Export as JSON" onClick={() => exportChat(item, 'json')} />
            </>
          )}
          <Menu.Separator className="menu-separator" />
          <MenuItem Icon={Trash2} label="Delete" onClick={() => deleteWork(item)}>
            {key('Del')}
          </MenuItem>
        </Menu.Popup>
      </Menu.Positioner>
    </Menu.Portal>
  );
}
