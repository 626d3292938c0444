import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './icon-button.tsx';
import { Notice } from './notice.tsx';

interface Props {
  reasons: string[];
  className: string;
  onDismiss: () => void;
}

/** Why some of the user's files were not taken. */
export function Refusals({ reasons, className, onDismiss }: Props): ReactNode {
  if (reasons.length === 0) return null;
  const dismiss = <IconButton label="Dismiss the errors" Icon={X} onClick={onDismiss} />;
  return (
    <Notice level="error" action={dismiss} className={className}>
      {reasons.map((reason, index) => (
        <p key={index} className="not-first:mt-1">
          {reason}
        </p>
      ))}
    </Notice>
  );
}
