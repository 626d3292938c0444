import { useState, type ReactNode } from 'react';
import { escapeText, unescapeText } from '../../contract/escapes.ts';
import { Chips } from '../components/chips.tsx';
import { TextInput } from '../components/form.tsx';
import type { ControlProps } from './setting-row.tsx';

/** Space at either end matters, and would not be seen. */
function show(entry: string | number): string {
  if (typeof entry === 'number') return `token ${entry}`;
  return escapeText(entry).replaceAll(/^ +| +$/g, (spaces) => '␣'.repeat(spaces.length));
}

/** Stop strings and DRY breakers. Token ids that came from elsewhere are shown and kept. */
export function TextListControl<Entry extends string | number>({
  id,
  value,
  onChange,
}: ControlProps<(Entry | string)[]>): ReactNode {
  const [text, setText] = useState('');

  function add(): void {
    const entry = unescapeText(text);
    if (entry !== '' && !value.includes(entry)) onChange([...value, entry]);
    setText('');
  }

  return (
    <>
      <Chips
        labels={value.map(show)}
        onRemove={(index) => {
          onChange(value.toSpliced(index, 1));
        }}
      />
      <TextInput
        id={id}
        value={text}
        placeholder={'Type and press Enter. \\n is a new line'}
        aria-describedby={`${id}-help`}
        className="field h-7 basis-full"
        onChange={setText}
        onBlur={add}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.nativeEvent.isComposing) add();
        }}
      />
    </>
  );
}
