import type { ReactNode } from 'react';
import type { DataNotice } from '../../contract/data.ts';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { api } from '../connection/connection.ts';
import { watching } from '../state/watching.ts';
import { attempt } from '../components/toasts.ts';

const TITLES: Record<DataNotice['kind'], string> = {
  damaged: 'Gesso has stopped saving',
  recovered: 'Gesso had to rebuild its database',
};

const useNotice = watching((client, options) => client.data.notice(undefined, options));

/** Stays under every screen for as long as there is bad news about the database. */
export function DatabaseNotice(): ReactNode {
  const notice = useNotice();
  if (!notice) return null;
  const past = notice.kind === 'recovered';
  return (
    <Notice
      level={past ? 'warning' : 'error'}
      className="mx-2.5 mb-2.5 animate-arrive"
      action={past && <Button onClick={() => attempt(() => api().data.dismissNotice())}>Dismiss</Button>}
    >
      <p className="font-medium">{TITLES[notice.kind]}</p>
      <div tabIndex={0} className="max-h-[18vh] overflow-y-auto">
        <p>{notice.message}</p>
        {notice.details.length > 0 && (
          <ul aria-label="What was affected" className="mt-1.5">
            {notice.details.map((line, index) => (
              <li key={index}>{line}</li>
            ))}
          </ul>
        )}
      </div>
    </Notice>
  );
}
