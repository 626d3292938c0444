import { Menu } from '@base-ui/react/menu';
import { FileDown, FileJson } from 'lucide-react';
import type { ReactNode } from 'react';
import type { WorkSummary } from '../../contract/works.ts';
import { exportChat } from './actions.ts';

/** For a chat's menu. */
export function ExportItems({ chat }: { chat: WorkSummary }): ReactNode {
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
