import { useId, type ReactNode } from 'react';
import {
  cacheTypeSchema,
  loadOptionsSchema,
  type CacheType,
  type LoadOptions,
} from '../../contract/engine.ts';
import { parseNumber } from '../../contract/typed-number.ts';
import { Segmented } from '../components/segmented.tsx';
import { TypedField } from '../components/typed-field.tsx';

type Texts = Partial<Record<keyof LoadOptions, string>>;

export interface Form {
  value: LoadOptions;
  /** What an empty field comes to. */
  placeholders?: Texts;
  /** Where a value comes from, if not from this form. */
  notes?: Texts;
  /** Gets only the option that changed: undefined when it goes back to its default. */
  onChange: (change: LoadOptions) => void;
}

interface Props<Name> extends Form {
  name: Name;
  label: string;
  help: string;
  placeholder?: string;
  children?: ReactNode;
}

function Row(props: Props<keyof LoadOptions> & { htmlFor?: string }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-6">
      <div className="min-w-40 flex-1">
        <label htmlFor={props.htmlFor} className="font-medium">
          {props.label}
        </label>
        <p className="text-muted">{props.help}</p>
        {props.notes?.[props.name] && <p className="text-xs text-accent">{props.notes[props.name]}</p>}
      </div>
      {props.children}
    </div>
  );
}

type NumberName = 'contextLength' | 'threads' | 'gpuLayers' | 'parallel' | 'promptCacheMb' | 'idleMinutes';

export function NumberOption(props: Props<NumberName>): ReactNode {
  const { name, label, placeholders, placeholder = 'Automatic', value, onChange } = props;
  const id = useId();
  const schema = loadOptionsSchema.shape[name];
  const { minValue, maxValue, format } = schema.unwrap();
  const range =
    maxValue === Number.MAX_SAFE_INTEGER ? `of ${minValue} or more` : `from ${minValue} to ${maxValue}`;
  const error = (): string => `must be a ${format === 'safeint' ? 'whole ' : ''}number ${range}, or empty`;

  return (
    <Row {...props} htmlFor={id}>
      <TypedField
        id={id}
        label={label}
        text={value[name]?.toString() ?? ''}
        placeholder={placeholders?.[name] ?? placeholder}
        className="w-28"
        parse={(text) => parseNumber(text, schema, { error })}
        onCommit={(next) => {
          onChange({ [name]: next });
        }}
      />
      {props.children}
    </Row>
  );
}

export function TextOption(props: Props<'draftModel' | 'affinity'>): ReactNode {
  const { name, label, placeholder, value, onChange } = props;
  const id = useId();
  return (
    <Row {...props} htmlFor={id}>
      <TypedField
        id={id}
        label={label}
        text={value[name] ?? ''}
        placeholder={placeholder}
        className="w-44"
        parse={(text) => loadOptionsSchema.shape[name].safeParse(text.trim() || undefined)}
        onCommit={(next) => {
          onChange({ [name]: next });
        }}
      />
    </Row>
  );
}

export function ChoiceOption<Name extends keyof LoadOptions>(
  props: Props<Name> & { choices: { label: string; value: LoadOptions[Name] }[] },
): ReactNode {
  const { name, label, choices, value, onChange } = props;
  return (
    <Row {...props}>
      <Segmented
        label={label}
        choices={choices}
        value={value[name]}
        onChange={(next) => {
          onChange({ [name]: next });
        }}
      />
    </Row>
  );
}

/** In per cent of the usual. */
const CACHE_SIZES: Record<CacheType, number> = {
  f32: 200,
  f16: 100,
  bf16: 100,
  q8_0: 53,
  q5_1: 38,
  q5_0: 34,
  q4_1: 31,
  q4_0: 28,
  iq4_nl: 28,
};

/** The keys' row sets the values too, which is what nearly everyone means. */
export function CacheOption(props: Props<'cacheTypeK' | 'cacheTypeV'>): ReactNode {
  const { name, value, onChange } = props;
  const id = useId();
  return (
    <Row {...props} htmlFor={id}>
      <select
        id={id}
        value={value[name] ?? ''}
        className="field h-7 w-48 px-1.5"
        onChange={(event) => {
          const type = cacheTypeSchema.safeParse(event.target.value).data;
          onChange({ [name]: type, cacheTypeV: type });
        }}
      >
        <option value="">{props.placeholders?.[name] ?? 'Automatic'}</option>
        {cacheTypeSchema.options.map((type) => (
          <option key={type} value={type}>
            {type} · {CACHE_SIZES[type]}% of the size
          </option>
        ))}
      </select>
    </Row>
  );
}
