import { clsx } from 'clsx';
import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

const LEVELS = {
  info: { Icon: Info, box: 'bg-tint', icon: 'text-muted' },
  warning: { Icon: TriangleAlert, box: 'bg-warning/10', icon: 'text-warning' },
  error: { Icon: CircleAlert, box: 'bg-danger/8', icon: 'text-danger' },
};

interface Props {
  level: keyof typeof LEVELS;
  children: ReactNode;
  action?: ReactNode;
  className?: string;
}

export function Notice({ level, children, action, className }: Props): ReactNode {
  const { Icon, box, icon } = LEVELS[level];
  return (
    <div
      role={level === 'error' ? 'alert' : 'status'}
      className={clsx('flex items-start gap-2.5 rounded-lg px-3 py-2.5 text-left text-sm', box, className)}
    >
      <Icon className={clsx('mt-0.5', icon)} />
      <div className="min-w-0 flex-1 wrap-anywhere select-text">{children}</div>
      {action && <div className="-my-1 -mr-1.5 flex gap-1">{action}</div>}
    </div>
  );
}

export function Notices({
  texts,
  ...props
}: Omit<Props, 'children'> & { texts: readonly string[] }): ReactNode {
  return texts.map((text, index) => (
    <Notice key={index} {...props}>
      {text}
    </Notice>
  ));
}
