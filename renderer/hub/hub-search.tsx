import { KeyRound, Search, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { MAX_QUERY_LENGTH } from '../../contract/hub.ts';
import { Button } from '../components/button.tsx';
import { Form, TextInput } from '../components/form.tsx';
import { IconButton } from '../components/icon-button.tsx';
import { Section } from '../components/section.tsx';
import { Results } from './results.tsx';
import { clearSearch, search, SEARCH_ID, useHub } from '../state/hub.ts';
import { TokenForm } from './token-form.tsx';

export function HubSearch(): ReactNode {
  const current = useHub((hub) => hub.search);
  const query = useHub((hub) => hub.typed);
  const [tokenShown, setTokenShown] = useState(false);

  function clear(): void {
    clearSearch();
    document.getElementById(SEARCH_ID)?.focus();
  }

  return (
    <Section
      title="Search Hugging Face"
      help="Nothing is sent until you search. With no words, you get the most popular."
    >
      <div className="flex flex-col gap-3">
        <Form role="search" className="flex items-center gap-2" onSubmit={() => search(query.trim())}>
          <div className="relative flex min-w-0 flex-1 items-center">
            <Search className="pointer-events-none absolute left-3 text-muted" />
            <TextInput
              id={SEARCH_ID}
              aria-label="Search Hugging Face"
              placeholder="A name, such as qwen, gemma or coder"
              maxLength={MAX_QUERY_LENGTH}
              value={query}
              className="field h-9 w-full rounded-lg px-9"
              onChange={(next) => useHub.setState({ typed: next })}
            />
            {current && (
              <span className="absolute right-1 flex">
                <IconButton label="Clear the search" Icon={X} small onClick={clear} />
              </span>
            )}
          </div>
          <Button type="submit" size="medium">
            Search
          </Button>
          <IconButton
            label="Access token"
            Icon={KeyRound}
            aria-pressed={tokenShown}
            onClick={() => setTokenShown(!tokenShown)}
          />
        </Form>
        {tokenShown && (
          <div className="animate-arrive rounded-xl border bg-raised p-4">
            <TokenForm />
          </div>
        )}
        {current && <Results search={current} />}
      </div>
    </Section>
  );
}
