import { Menu } from '@base-ui/react/menu';
import { FileDown, FileJson } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DocumentSummary } from '../../contract/documents.ts';
import { exportChat } from './actions.ts';

/** For a chat's menu. */
export function ExportItems({ chat }: { chat: DocumentSummary }): ReactNode {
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
