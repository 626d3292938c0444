import { Radio } from '@base-ui/react/radio';
import { RadioGroup } from '@base-ui/react/radio-group';
import type { ReactNode } from 'react';

interface Props<T> {
  /** For a control that a label or a reset can hand the focus to. */
  id?: string;
  label: string;
  choices: readonly { label: string; value: T }[];
  value: T;
  disabled?: boolean;
  onChange: (value: T) => void;
}

/** One of a few choices, all on show. */
export function Segmented<T>({ id, label, choices, value, disabled, onChange }: Props<T>): ReactNode {
  return (
    <RadioGroup
      id={id}
      tabIndex={id === undefined ? undefined : -1}
      aria-label={label}
      value={choices.findIndex((choice) => choice.value === value)}
      disabled={disabled}
      onValueChange={(index) => {
        const choice = choices[index];
        if (choice) onChange(choice.value);
      }}
      className="flex shrink-0 rounded-md bg-hover p-0.5 outline-none data-disabled:opacity-45"
    >
      {choices.map((choice, index) => (
        <Radio.Root
          key={choice.label}
          value={index}
          className="flex h-6 cursor-default items-center rounded-sm px-2.5 text-muted data-checked:bg-raised data-checked:text-ink data-checked:shadow-xs dark:data-checked:bg-line-strong"
        >
          {choice.label}
        </Radio.Root>
      ))}
    </RadioGroup>
  );
}
