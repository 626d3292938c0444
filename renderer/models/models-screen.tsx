import type { ReactNode } from 'react';
import { Downloads } from '../downloads/downloads.tsx';
import { HubSearch } from '../hub/hub-search.tsx';
import { ScreenHeader } from '../header/screen-header.tsx';
import { useRemote } from '../state/remote.ts';
import { AddModel } from './add-model.tsx';
import { Catalogue } from './catalogue.tsx';
import { Folders } from './folders.tsx';
import { Library } from './library.tsx';
import { LoadOptionsForm } from './load-options.tsx';
import { Remotes } from './remotes.tsx';
import { Section } from '../components/section.tsx';

export function ModelsScreen(): ReactNode {
  const catalogue = useRemote((remote) => remote.catalogue);
  const dataFolder = useRemote(({ info }) => info?.dataFolder);

  return (
    <>
      <ScreenHeader title="Models" />
      <div className="flex-1 overflow-y-auto [scrollbar-gutter:stable_both-edges]">
        <div className="mx-auto flex max-w-column flex-col gap-9 px-6 pt-4 pb-12">
          <Section title="Your models">
            <Library />
            <Downloads />
          </Section>
          <HubSearch />
          <Section
            title="Add your own"
            help="A GGUF file, or a safetensors model to convert, from Hugging Face or this computer."
          >
            <AddModel />
          </Section>
          <Section title="Download" help="Larger models know more and answer more slowly.">
            <Catalogue entries={catalogue} />
          </Section>
          <Section
            title="Folders"
            help="The models of LM Studio, Ollama, Jan and Hugging Face’s cache, and those in folders that you add, are used where they lie. Gesso never changes them."
          >
            <Folders />
          </Section>
          <Section
            title="On another machine"
            help="vLLM, llama-server, SGLang or any OpenAI-compatible server. What you write to its models is sent there."
          >
            <Remotes />
          </Section>
          <Section
            title="How models load"
            help="Gesso fits these to your computer, and a model’s own settings come first. A change applies from the next message."
          >
            <LoadOptionsForm />
          </Section>
          <p className="text-xs wrap-anywhere text-muted">
            Downloads and chats are kept in <span className="select-all">{dataFolder}</span>
          </p>
        </div>
      </div>
    </>
  );
}
