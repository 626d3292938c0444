import { clsx } from 'clsx';
import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Hint } from './hint.tsx';

interface Props extends ComponentProps<'button'> {
  label: string;
  Icon: LucideIcon;
  /** For a button among small text. */
  small?: boolean;
  shortcut?: string;
}

export function IconButton({
  label,
  Icon,
  small,
  shortcut,
  className,
  children,
  ...props
}: Props): ReactNode {
  return (
    <Hint text={label} shortcut={shortcut}>
      <button
        type="button"
        aria-label={label}
        className={clsx(
          'relative inline-grid size-7 shrink-0 place-items-center rounded-md text-muted transition-colors',
          'hover:bg-hover hover:text-ink disabled:pointer-events-none disabled:opacity-35',
          'aria-pressed:bg-selected aria-pressed:text-ink',
          className,
        )}
        {...props}
      >
        <Icon className={small ? 'size-3.5' : undefined} />
        {children}
      </button>
    </Hint>
  );
}
