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
      onClick={() => {
        attempt(copy);
      }}
    >
      {copied ? <Check className="size-3.5 text-accent" /> : <Copy className="size-3.5" />}
    </IconButton>
  );
}
