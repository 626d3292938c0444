import type { ReactNode } from 'react';
import { Segmented } from '../components/segmented.tsx';
import type { ControlProps } from './setting-row.tsx';

const CHOICES = [
  { label: 'Auto', value: null },
  { label: 'On', value: true },
  { label: 'Off', value: false },
];

/** A switch that can also be left to the model. */
export function AutoFlagControl({
  id,
  label,
  value,
  onChange,
}: ControlProps<boolean | null> & { label: string }): ReactNode {
  return (
    <div id={id} tabIndex={-1} className="outline-none">
      <Segmented<boolean | null> label={label} choices={CHOICES} value={value} onChange={onChange} />
    </div>
  );
}
