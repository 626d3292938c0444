import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../components/icon-button.tsx';
import { pickAttachments } from '../state/attachments.ts';
import { backToComposer } from './tray.tsx';

export function AttachButton({ chatId }: { chatId: string | null }): ReactNode {
  return (
    <IconButton
      label="Attach files"
      Icon={Paperclip}
      className="size-8! rounded-lg!"
      onClick={() => {
        // So that Enter then sends the files, and does not ask for more.
        backToComposer();
        pickAttachments(chatId);
      }}
    />
  );
}
