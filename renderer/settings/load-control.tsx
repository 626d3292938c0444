import type { ReactNode } from 'react';
import { parseLoadOption, type LoadOption, type LoadValue } from '../../contract/load-options.ts';
import { Segmented } from '../components/segmented.tsx';
import { TypedField } from '../components/typed-field.tsx';
import { useRemote } from '../state/remote.ts';
import { AdapterList } from './adapter-list.tsx';
import type { ControlProps } from './setting-row.tsx';

const SWITCH = [
  { label: 'On', value: true },
  { label: 'Off', value: false },
];
/** More choices than this go in a menu. */
const MOST_SEGMENTS = 5;

/** The value is undefined while the option is unset. */
interface Props extends ControlProps<LoadValue | undefined> {
  option: LoadOption;
  /** What leaving it unset comes to, where more is known than the option says. */
  placeholder?: string;
}

/** The input for one load option, chosen by the option's schema. */
export function LoadControl({ id, option, value, placeholder, onChange }: Props): ReactNode {
  const { schema, label, fallback, unset = 'Automatic' } = option;
  const isMac = useRemote(({ info }) => info?.platform === 'darwin');
  const blank = placeholder ?? String(fallback ?? unset);

  if (schema.type === 'array' || Array.isArray(value))
    return <AdapterList id={id} value={Array.isArray(value) ? value : []} onChange={onChange} />;

  if (schema.type === 'number' || schema.type === 'string') {
    return (
      <TypedField<Props['value']>
        id={id}
        label={label}
        text={String(value ?? '')}
        placeholder={blank}
        describedBy={`${id}-help`}
        className={schema.type === 'number' ? 'w-28' : 'w-44'}
        parse={(text) =>
          text.trim() === '' ? { success: true, data: undefined } : parseLoadOption(option, text.trim())
        }
        onCommit={onChange}
      />
    );
  }

  const named: LoadOption['choices'] = option.choices?.filter(({ mac = isMac }) => mac === isMac);
  const choices =
    schema.type === 'boolean'
      ? SWITCH
      : (named ?? schema.options.map((choice) => ({ label: String(choice), value: choice })));
  if (choices.length <= MOST_SEGMENTS) {
    return (
      <Segmented
        id={id}
        label={label}
        choices={[{ label: unset, value: undefined }, ...choices]}
        value={value}
        onChange={onChange}
      />
    );
  }
  return (
    <select
      id={id}
      value={String(value ?? '')}
      aria-describedby={`${id}-help`}
      className="field h-7 w-48 px-1.5"
      onChange={({ target }) => onChange(target.value || undefined)}
    >
      <option value="">{placeholder ?? unset}</option>
      {choices.map((choice) => (
        <option key={choice.label} value={String(choice.value)}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}
