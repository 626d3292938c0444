import { useId, type ReactNode } from 'react';
import { useEditing } from './editing.ts';
import { OriginTag } from './origin-tag.tsx';
import { ResetButton } from './setting-row.tsx';

const EXAMPLE = 'How should the model behave? For example: “Answer briefly, in French.”';

/** While it is empty, the preset's shows through. */
export function SystemPrompt({
  value,
  onChange,
}: {
  value: string;
  onChange: (value: string) => void;
}): ReactNode {
  const id = useId();
  const { systemPrompt: inherited, origins } = useEditing().inherited;
  return (
    <div data-system-prompt>
      <div className="flex h-7 items-center gap-0.5">
        <label htmlFor={id} className="font-medium">
          System prompt
        </label>
        {value !== '' && inherited !== '' && (
          <ResetButton id={id} label="System prompt" onReset={() => onChange('')} />
        )}
      </div>
      <textarea
        id={id}
        value={value}
        placeholder={inherited || EXAMPLE}
        className="field mt-0.5 mb-2 block field-sizing-content max-h-64 min-h-19 w-full resize-none rounded-lg py-2"
        onChange={(event) => onChange(event.target.value)}
      />
      {inherited !== '' && (
        <p className="-mt-1 mb-2 text-xs text-muted">
          <OriginTag own={value !== ''} origin={origins.systemPrompt} />
          {value === '' && (
            <button
              type="button"
              className="rounded-xs font-medium text-accent hover:underline"
              onClick={() => {
                onChange(inherited);
                document.getElementById(id)?.focus();
              }}
            >
              Edit a copy
            </button>
          )}
        </p>
      )}
    </div>
  );
}
