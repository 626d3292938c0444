import { useState, type ClipboardEvent, type ReactNode } from 'react';
import type { ApiStatus } from '../../contract/api.ts';
import { Button } from '../components/button.tsx';
import { CopyButton } from '../components/copy-button.tsx';
import { Notice } from '../components/notice.tsx';
import { Segmented } from '../components/segmented.tsx';
import { CodeBlock } from '../markdown/code-block.tsx';
import { useCurrentModel } from '../state/model-actions.ts';
import { showModels } from '../state/view.ts';
import { SNIPPETS } from './snippets.ts';
import { maskKey } from '../state/api-server.ts';

const CHOICES = SNIPPETS.map((snippet) => ({ label: snippet.label, value: snippet }));

export function Connect({ status: { settings, addresses } }: { status: ApiStatus }): ReactNode {
  const [snippet, setSnippet] = useState(SNIPPETS[0]);
  const model = useCurrentModel();
  const [address = `http://127.0.0.1:${settings.port}`] = addresses;
  const base = address + snippet.path;
  const { key } = settings;
  // The key stays off the screen, which may be shared, and is filled in as the code is copied.
  const masked = key && maskKey(key);
  const target = { address, model: model ?? 'MODEL' };
  const code = snippet.write({ ...target, key: masked });

  function copySelection(event: ClipboardEvent): void {
    if (!key || !masked) return;
    event.preventDefault();
    event.clipboardData.setData(
      'text/plain',
      String(getSelection()).replace(masked, () => key),
    );
  }

  return (
    <>
      {model === undefined && (
        <Notice level="info" action={<Button onClick={showModels}>Get a model</Button>}>
          There is no model to answer with yet.
        </Notice>
      )}
      <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-2">
        <Segmented label="Client" choices={CHOICES} value={snippet} onChange={setSnippet} />
        <p className="flex items-center gap-1.5 pr-1.5">
          <span className="text-muted">Base URL</span>
          <code className="select-all">{base}</code>
          <CopyButton label="Copy base URL" text={() => base} />
        </p>
      </div>
      <div className="select-text" onCopy={copySelection}>
        <CodeBlock
          key={code}
          code={code}
          copied={snippet.write({ ...target, key })}
          language={snippet.language}
          unclosed={false}
        />
      </div>
    </>
  );
}
