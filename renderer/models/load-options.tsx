import type { ReactNode } from 'react';
import {
  BOTH_CACHE_TYPES,
  LOAD_OPTION_NAMES,
  LOAD_OPTIONS,
  type LoadChange,
  type LoadOption,
  type LoadOptionName,
  type LoadOptions,
} from '../../contract/load-options.ts';
import { Fold } from '../components/fold.tsx';
import { Row, ROWS } from '../components/section.tsx';
import { attempt } from '../components/toasts.ts';
import { api } from '../connection/connection.ts';
import { LoadControl } from '../settings/load-control.tsx';
import { useRemote } from '../state/remote.ts';

export interface LoadForm {
  value: LoadOptions;
  /** What an empty field comes to. */
  placeholderOf?: (name: LoadOptionName) => string | undefined;
  /** Where a value comes from, if not from this form. */
  noteOf?: (name: LoadOptionName) => string | undefined;
  /** What goes under an option's control. */
  extras?: Partial<Record<LoadOptionName, ReactNode>>;
  onChange: (change: LoadChange) => void;
}

/** The keys' row sets the values' type too, and says so when they have another. */
function cacheRow({ cacheTypeK, cacheTypeV }: LoadOptions): LoadOption {
  const values = cacheTypeK === cacheTypeV ? '' : ` Its values are ${cacheTypeV ?? 'automatic'}: see More.`;
  return { ...BOTH_CACHE_TYPES, help: BOTH_CACHE_TYPES.help + values };
}

function LoadRow({ name, form }: { name: LoadOptionName; form: LoadForm }): ReactNode {
  const isCache = name === 'cacheTypeK';
  const option = isCache ? cacheRow(form.value) : LOAD_OPTIONS[name];
  const names: LoadOptionName[] = isCache ? [name, 'cacheTypeV'] : [name];

  return (
    <Row name={name} label={option.label} help={option.help} note={form.noteOf?.(name)}>
      {(id) => (
        <>
          <LoadControl
            id={id}
            option={option}
            value={form.value[name]}
            placeholder={form.placeholderOf?.(name)}
            onChange={(next) => {
              const set = Object.fromEntries(names.map((each) => [each, next]));
              form.onChange(next === undefined ? { reset: names } : { set });
            }}
          />
          {form.extras?.[name]}
        </>
      )}
    </Row>
  );
}

interface Props {
  names: LoadOptionName[];
  /** Which of them show at once. The others are under "More". */
  first: LoadOption['shown'][];
  form: LoadForm;
  /** Goes between the two. */
  children?: ReactNode;
}

export function LoadRows({ names, first, form, children }: Props): ReactNode {
  const { upper, more } = Object.groupBy(
    names.filter((name) => LOAD_OPTIONS[name].shown !== 'in-its-own-editor'),
    (name) => (first.includes(LOAD_OPTIONS[name].shown) ? 'upper' : 'more'),
  );
  const row = (name: LoadOptionName): ReactNode => <LoadRow key={name} name={name} form={form} />;
  return (
    <>
      {upper?.map(row)}
      {children}
      <Fold summary="More" triggerClassName="font-medium">
        <div className="mt-3 -mb-3 divide-y border-t *:py-3">{more?.map(row)}</div>
      </Fold>
    </>
  );
}

/** The load options of all models. */
export function LoadOptionsForm(): ReactNode {
  const value = useRemote(({ preferences }) => preferences.load);
  const onChange = (change: LoadChange): void => attempt(() => api().preferences.changeLoad(change));
  return (
    <div className={ROWS}>
      <LoadRows
        names={LOAD_OPTION_NAMES}
        first={['first', 'first-for-all-models']}
        form={{ value, onChange }}
      />
    </div>
  );
}
