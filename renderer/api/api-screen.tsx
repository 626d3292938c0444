import type { ReactNode } from 'react';
import { Section } from '../components/section.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { Access } from './access.tsx';
import { Aliases } from './aliases.tsx';
import { Connect } from './connect.tsx';
import { Requests } from './requests.tsx';
import { ServerCard } from './server-card.tsx';
import { useApiStatus } from '../state/api-server.ts';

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
