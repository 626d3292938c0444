import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { attempt } from './toasts.ts';
import { IconButton } from './icon-button.tsx';

const CONFIRM_MS = 1500;

export function CopyButton({ label, text }: { label: string; text: () => string }): ReactNode {
  const [copied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text());
    setCopied(true);
    setTimeout(setCopied, CONFIRM_MS, false);
  }

  return (
    <IconButton
      label={copied ? 'Copied' : label}
      Icon={copied ? Check : Copy}
      small
      className={copied ? '*:text-accent' : undefined}
      onClick={() => attempt(copy)}
    />
  );
}
