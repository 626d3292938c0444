import { ChevronDown, ChevronUp, Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { STAGES, type Stage } from '../../contract/settings.ts';
import { Button } from '../components/button.tsx';
import { IconButton } from '../components/icon-button.tsx';
import type { ControlProps } from './setting-row.tsx';
import { STAGE_NAMES } from './stage-names.ts';

export function OrderControl({ id, value, onChange }: ControlProps<Stage[]>): ReactNode {
  function move(stage: Stage, to: number, button: HTMLElement): void {
    flushSync(() => {
      onChange(value.filter((other) => other !== stage).toSpliced(Math.max(to, 0), 0, stage));
    });
    // A browser drops the focus of an element that moves.
    button.focus();
  }

  return (
    <div className="basis-full">
      <ol
        id={id}
        tabIndex={-1}
        aria-label="Order of stages"
        className="rounded-lg border bg-raised p-1 outline-none empty:hidden"
      >
        {value.map((stage, index) => (
          <li key={stage} className="group flex items-center rounded-md hover:bg-hover">
            <span className="w-7 pr-2 text-right text-xs text-muted tabular-nums">{index + 1}</span>
            <span className="flex-1">{STAGE_NAMES[stage]}</span>
            <span className="flex opacity-35 group-focus-within:opacity-100 group-hover:opacity-100">
              <IconButton
                label={`Run ${STAGE_NAMES[stage]} earlier`}
                Icon={ChevronUp}
                small
                onClick={(event) => move(stage, index - 1, event.currentTarget)}
              />
              <IconButton
                label={`Run ${STAGE_NAMES[stage]} later`}
                Icon={ChevronDown}
                small
                onClick={(event) => move(stage, index + 1, event.currentTarget)}
              />
              <IconButton
                label={`Leave out ${STAGE_NAMES[stage]}`}
                Icon={X}
                small
                onClick={() => onChange(value.toSpliced(index, 1))}
              />
            </span>
          </li>
        ))}
      </ol>
      <div className="mt-1.5 flex flex-wrap gap-1 empty:hidden">
        {STAGES.filter((stage) => !value.includes(stage)).map((stage) => (
          <Button
            key={stage}
            aria-label={`Add ${STAGE_NAMES[stage]}`}
            onClick={() => {
              onChange([...value, stage]);
            }}
          >
            <Plus className="size-3.5" />
            {STAGE_NAMES[stage]}
          </Button>
        ))}
      </div>
    </div>
  );
}
