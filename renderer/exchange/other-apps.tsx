import { useEffect, useState, type ReactNode } from 'react';
import type { ChatsOfApp } from '../../contract/chat-files.ts';
import { formatCount } from '../../contract/format.ts';
import { Button } from '../components/button.tsx';
import { api } from '../connection/connection.ts';
import { attempt } from '../components/toasts.ts';
import { importChats } from './actions.ts';

/** Offers the chats that other apps keep on this computer. */
export function OtherApps(): ReactNode {
  const [found, setFound] = useState<ChatsOfApp[]>([]);
  useEffect(() => attempt(async () => setFound(await api().chatFiles.findInApps())), []);
  if (found.length === 0) return null;
  return (
    <ul aria-label="Chats in other apps" className="divide-y rounded-lg border">
      {found.map(({ app, chats }) => (
        <li key={app} className="flex items-center gap-2 py-1.5 pr-1.5 pl-3">
          <span className="font-medium">{app}</span>
          <span className="flex-1 text-muted">{formatCount(chats, 'chat')} on this computer</span>
          <Button aria-label={`Import from ${app}`} onClick={() => void importChats([], app)}>
            Import
          </Button>
        </li>
      ))}
    </ul>
  );
}
