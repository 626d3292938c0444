import { CircleCheck } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import {
  describeImport,
  describeOmissions,
  type ChatsOfApp,
  type ImportReport,
} from '../../contract/chat-files.ts';
import { formatCount } from '../../contract/format.ts';
import { Button } from '../components/button.tsx';
import { Modal } from '../components/modal.tsx';
import { Notices } from '../components/notice.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { attempt } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { useRemote } from '../state/remote.ts';
import { openChat } from '../state/view.ts';
import {
  cancelImport,
  exportAllChats,
  hideChatFiles,
  importChats,
  pickChatFiles,
  useChatFiles,
} from './actions.ts';

/** Offers the chats that other apps keep on this computer. */
function OtherApps(): ReactNode {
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

interface SectionProps {
  title: string;
  text: string;
  action: ReactNode;
  children: ReactNode;
}

function Section({ title, text, action, children }: SectionProps): ReactNode {
  return (
    <section className="flex flex-col gap-3 p-5 not-first:border-t">
      <div className="flex items-start gap-6">
        <div className="flex-1">
          <h3 className="font-medium">{title}</h3>
          <p className="text-pretty text-muted">{text}</p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

function Progress({ report: { share, added, updated, unchanged } }: { report: ImportReport }): ReactNode {
  return (
    <div className="flex flex-col gap-2 rounded-lg bg-tint p-3">
      <p className="flex justify-between tabular-nums">
        {formatCount(added + updated + unchanged, 'chat')} so far
        <span className="text-muted">{Math.floor(share * 100)}%</span>
      </p>
      <ProgressBar label="Importing chats" share={share} />
    </div>
  );
}

function Outcome({ report }: { report: ImportReport }): ReactNode {
  const { latest, problems, share } = report;
  const omissions = describeOmissions(report);
  const open = (chatId: string): void => {
    hideChatFiles();
    openChat(chatId);
  };
  return (
    <>
      {(latest !== null || problems.length === 0) && (
        <div role="status" className="flex items-start gap-2.5 rounded-lg bg-tint px-3 py-2.5">
          <CircleCheck className="mt-0.5 text-healthy" />
          <div className="flex-1 select-text">
            <p className="font-medium">{describeImport(report)}</p>
            {share < 1 && <p>It was stopped early. Import the same files again to carry on.</p>}
            {omissions && <p className="text-muted">{omissions}</p>}
          </div>
          {latest && (
            <Button className="-my-1 -mr-1.5" onClick={() => open(latest.id)}>
              Open the latest
            </Button>
          )}
        </div>
      )}
      <Notices level="error" texts={problems} />
    </>
  );
}

export function ChatFilesDialog(): ReactNode {
  const { open, report, importing, exporting } = useChatFiles();
  const hasChats = useRemote(({ chats }) => chats.length > 0);
  if (!open) return null;
  return (
    <Modal title="Import and export chats" className="max-w-xl" onClose={hideChatFiles}>
      <div className="overflow-y-auto">
        <Section
          title="Import"
          text="Choose or drop chats from LM Studio, Jan, ChatGPT or Gesso, as files or in a .zip. ChatGPT makes one under Settings, Data controls. Nothing is ever imported twice."
          action={
            <Button
              data-first
              look={importing ? 'outline' : 'primary'}
              onClick={importing ? cancelImport : pickChatFiles}
            >
              {importing ? 'Cancel import' : 'Choose files…'}
            </Button>
          }
        >
          <OtherApps />
          {report && (importing ? <Progress report={report} /> : <Outcome report={report} />)}
        </Section>
        <Section
          title="Export"
          text="One JSON file with every chat: its branches, attachments and settings. For a single chat, or for Markdown, use its menu in the sidebar."
          action={
            <Button disabled={!hasChats} onClick={exporting ? () => exporting.abort() : exportAllChats}>
              {exporting ? 'Cancel export' : 'Export all'}
            </Button>
          }
        >
          {exporting && <ProgressBar label="Exporting chats" share={null} />}
        </Section>
      </div>
    </Modal>
  );
}
