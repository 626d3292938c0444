import { Menu } from '@base-ui/react/menu';
import { FileDown, FileJson, Pencil, Pin, PinOff, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WorkSummary } from '../../contract/works.ts';
import { exportChat } from '../exchange/actions.ts';
import { deleteWork, togglePin, type ListedWork } from '../state/works.ts';

/** For a chat's menu. */
function ExportItems({ chat }: { chat: WorkSummary }): ReactNode {
  return (
    <>
      <Menu.Item className="menu-item" onClick={() => exportChat(chat, 'markdown')}>
        <FileDown className="text-muted" />
        Export as Markdown
      </Menu.Item>
      <Menu.Item className="menu-item" onClick={() => exportChat(chat, 'json')}>
        <FileJson className="text-muted" />
        Export as JSON
      </Menu.Item>
    </>
  );
}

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
          <Menu.Item className="menu-item" onClick={() => togglePin(item)}>
            {item.pinned ? <PinOff className="text-muted" /> : <Pin className="text-muted" />}
            {item.pinned ? 'Unpin' : 'Pin'}
            {key('P')}
          </Menu.Item>
          <Menu.Item className="menu-item" onClick={onRename}>
            <Pencil className="text-muted" />
            Rename
            {key('F2')}
          </Menu.Item>
          {item.kind === 'chat' && (
            <>
              <Menu.Separator className="menu-separator" />
              <ExportItems chat={item} />
            </>
          )}
          <Menu.Separator className="menu-separator" />
          <Menu.Item className="menu-item" onClick={() => deleteWork(item)}>
            <Trash2 className="text-muted" />
            Delete
            {key('Del')}
          </Menu.Item>
        </Menu.Popup>
      </Menu.Positioner>
    </Menu.Portal>
  );
}
