import { clsx } from 'clsx';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../contract/format.ts';
import {
  drafterWords,
  projectorWords,
  VERDICTS,
  type HubFit,
  type Quantization,
  type Verdict,
} from '../../contract/hub.ts';
import { Button } from '../components/button.tsx';
import { Added } from '../downloads/added.tsx';
import { Badge } from '../components/badge.tsx';
import { TransferRow } from '../downloads/transfer-card.tsx';
import { addModel, useModels } from '../state/model-actions.ts';
import { useTransfers } from '../state/transfers.ts';

const COLOURS: Record<Verdict, string> = {
  gpu: 'text-healthy',
  fits: 'text-healthy',
  tight: 'text-warning',
  'too-large': 'text-danger',
};

interface ActionProps {
  quantization: Quantization;
  /** With its projector's and its drafter's. */
  bytes: number;
  recommended: boolean;
  /** Whether its download is in the queue. */
  asked: boolean;
}

function Action({ quantization, bytes, recommended, asked }: ActionProps): ReactNode {
  const { reference, selector, whole } = quantization;
  const added = useModels().some(({ source, problem }) => source === reference && problem === null);
  if (added) return <Added />;
  return (
    <Button
      look={recommended ? 'primary' : 'outline'}
      aria-label={`Download ${selector}, ${formatBytes(bytes)}`}
      disabled={!whole}
      aria-disabled={asked}
      className="w-23 aria-disabled:opacity-45"
      onClick={() => (asked ? undefined : addModel(reference))}
    >
      <Download className="size-3.5" />
      {formatBytes(bytes)}
    </Button>
  );
}

export function QuantizationRow({
  quantization,
  fit,
}: {
  quantization: Quantization;
  fit: HubFit | null;
}): ReactNode {
  const { reference, selector, quality, parts, whole, fitsOnDisk } = quantization;
  const transfer = useTransfers().find((other) => other.reference === reference && other.phase !== 'done');
  const estimate = fit?.estimates.find((other) => other.selector === selector);
  const recommended = fit?.recommended === selector;
  const projector = projectorWords(quantization);
  const drafter = drafterWords(quantization, fit);
  const drafterBytes = fit?.withHead.includes(selector) ? 0 : (quantization.drafter?.bytes ?? 0);
  const warning = whole ? !fitsOnDisk && 'Too little disk space' : 'A part is missing';
  return (
    <li className="px-3 py-2">
      <div className="flex items-center gap-4">
        <div className="min-w-0 flex-1">
          <p className="flex flex-wrap items-center gap-x-2">
            <span className="font-medium">{quality}</span>
            {recommended && <Badge>Recommended</Badge>}
          </p>
          <p className="text-xs wrap-anywhere text-muted">
            {selector}
            {parts > 1 && ` · ${parts} files`}
            {projector && ` · ${projector}`}
            {drafter && ` · ${drafter}`}
            {warning && <span className="text-danger"> · {warning}</span>}
          </p>
        </div>
        {estimate && (
          <div className="shrink-0 text-right">
            <p className={clsx('font-medium', COLOURS[estimate.verdict])}>{VERDICTS[estimate.verdict]}</p>
            <p className="text-xs text-muted tabular-nums">{formatBytes(estimate.memoryBytes)} of memory</p>
          </div>
        )}
        <Action
          quantization={quantization}
          bytes={quantization.bytes + (quantization.projector?.bytes ?? 0) + drafterBytes}
          recommended={recommended}
          asked={transfer !== undefined}
        />
      </div>
      {transfer && (
        <div className="mt-2 mb-1 animate-arrive">
          <TransferRow transfer={transfer} untitled />
        </div>
      )}
    </li>
  );
}
