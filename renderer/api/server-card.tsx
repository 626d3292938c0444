import type { ReactNode } from 'react';
import { apiSettingsSchema, type ApiStatus } from '../../contract/api.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { Button } from '../components/button.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { FlagControl } from '../components/flag-control.tsx';
import { Notice } from '../components/notice.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { ROWS } from '../components/section.tsx';
import { Row } from './row.tsx';
import { changeApi } from '../state/api-server.ts';

export function ServerCard({ status: { settings, addresses, error } }: { status: ApiStatus }): ReactNode {
  return (
    <div className={ROWS}>
      <Row label="Serve the API" help="Editors, agents and scripts can use your models while Gesso is open.">
        {(id) => (
          <FlagControl id={id} value={settings.enabled} onChange={(enabled) => changeApi({ enabled })} />
        )}
      </Row>
      {addresses.map((address, index) => (
        <div key={address} className="flex animate-arrive items-center gap-2.5">
          <span className="size-2 rounded-full bg-healthy" />
          <code className="text-base select-all">{address}</code>
          <span className="flex-1 text-muted">{index === 0 ? 'on this computer' : 'on your network'}</span>
          <CopyButton label="Copy address" text={() => address} />
        </div>
      ))}
      {error !== null && (
        <div>
          <Notice level="error" action={<Button onClick={() => changeApi({})}>Try again</Button>}>
            {error}
          </Notice>
        </div>
      )}
      <Row label="Port" help="Clients keep working as long as it stays the same. 0 takes any free one.">
        {(id) => (
          <TypedField
            id={id}
            label="Port"
            text={String(settings.port)}
            className="w-20"
            parse={(text) => parseNumber(text, apiSettingsSchema.shape.port)}
            onCommit={(port) => changeApi({ port })}
          />
        )}
      </Row>
    </div>
  );
}
