import { useId, useState, type ReactNode } from 'react';
import type { LoadChange } from '../../contract/load-options.ts';
import type { Model } from '../../contract/models.ts';
import { Button } from '../components/button.tsx';
import { Notice } from '../components/notice.tsx';
import { attempt, messageOf } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { createKept } from '../state/kept.ts';

/** By model. A template that is being written outlasts the dialog and the page. */
const useDrafts = createKept<Partial<Record<string, string>>>('gesso.template-drafts', {});

export function TemplateEditor({
  model: { name, load, problem },
  note,
}: {
  model: Model;
  note?: string;
}): ReactNode {
  const id = useId();
  const draft = useDrafts((drafts) => drafts[`model ${name}`]);
  const [error, setError] = useState<string | null>(null);
  const saved = load?.chatTemplate;

  function setDraft(text: string | undefined): void {
    useDrafts.setState({ [`model ${name}`]: text });
    setError(null);
  }
  function edit(): void {
    attempt(async () => {
      setDraft(saved ?? (problem === null ? await api().models.template({ name }) : null) ?? '');
    });
  }
  function save(chatTemplate: string): void {
    const change: LoadChange =
      chatTemplate.trim() === '' ? { reset: ['chatTemplate'] } : { set: { chatTemplate } };
    api()
      .models.changeLoad({ name, ...change })
      .then(
        () => setDraft(undefined),
        (failure: unknown) => setError(messageOf(failure)),
      );
  }

  return (
    <div data-setting="chatTemplate" className="flex flex-col gap-2">
      <div className="flex items-center gap-2">
        <div className="flex-1">
          <label htmlFor={id} className="font-medium">
            Chat template
          </label>
          <p className="text-muted">
            {saved === undefined
              ? 'The file’s own Jinja, which turns a chat into a prompt.'
              : 'Yours, in place of the file’s own.'}
          </p>
          {note && <p className="text-xs text-accent">{note}</p>}
        </div>
        {draft === undefined && saved !== undefined && (
          <Button look="quiet" onClick={() => save('')}>
            Use the file’s own
          </Button>
        )}
        {draft === undefined && <Button onClick={edit}>Edit template</Button>}
      </div>
      {draft !== undefined && (
        <>
          <textarea
            id={id}
            autoFocus
            rows={8}
            spellCheck={false}
            value={draft}
            aria-invalid={error !== null}
            className="field resize-y py-2 font-mono text-xs"
            onChange={(event) => setDraft(event.target.value)}
          />
          {error !== null && <Notice level="error">{error}</Notice>}
          <div className="flex justify-end gap-2">
            <Button look="quiet" onClick={() => setDraft(undefined)}>
              Cancel
            </Button>
            <Button look="primary" onClick={() => save(draft)}>
              Save template
            </Button>
          </div>
        </>
      )}
    </div>
  );
}
