import type { ReactNode } from 'react';
import { apiSettingsSchema, type ApiStatus } from '../../contract/api.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { Button } from '../components/button.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { FlagControl } from '../components/flag-control.tsx';
import { Notice } from '../components/notice.tsx';
import { Row, ROWS, Section } from '../components/section.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { changeApi, useApiStatus } from '../state/api-server.ts';
import { Access } from './access.tsx';
import { Aliases } from './aliases.tsx';
import { Connect } from './connect.tsx';
import { Requests } from './requests.tsx';

function ServerCard({ status: { settings, addresses, error } }: { status: ApiStatus }): ReactNode {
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

export function ApiScreen(): ReactNode {
  const status = useApiStatus();
  return (
    <>
      <ScreenHeader title="API" />
      <div aria-busy={!status} className="flex-1 overflow-y-auto [scrollbar-gutter:stable_both-edges]">
        {status && (
          <div className="mx-auto flex max-w-column flex-col gap-9 px-6 pt-4 pb-12">
            <ServerCard status={status} />
            <Section
              title="Connect"
              help="Anything made for OpenAI, Anthropic or Ollama needs only the base URL."
            >
              <Connect status={status} />
            </Section>
            <Section title="Requests" help="Prompts and replies are neither shown nor logged.">
              <Requests settings={status.settings} />
            </Section>
            <Section
              title="Aliases"
              help="For a client that insists on a model’s name. A * stands for any text."
            >
              <Aliases aliases={status.settings.aliases} />
            </Section>
            <Section title="Access" help="Unless you allow more, only programs on this computer can connect.">
              <Access settings={status.settings} />
            </Section>
          </div>
        )}
      </div>
    </>
  );
}
