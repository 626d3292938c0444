import { useState, type ReactNode } from 'react';
import { formatBytes } from '../../contract/format.ts';
import type { HubFit, Quantization } from '../../contract/hub.ts';
import { Button } from '../components/button.tsx';
import { Notice, Notices } from '../components/notice.tsx';
import { Segmented } from '../components/segmented.tsx';
import { HubLink } from './hub-link.tsx';
import { Problem } from './problem.tsx';
import { QuantizationRow } from './quantization-row.tsx';
import { checkFit, type OpenRepo } from '../state/hub.ts';
import { Waiting } from './waiting.tsx';

const CONTEXTS = [2048, 4096, 8192, 16_384, 32_768, 65_536, 131_072];
/** With more than this, only the common ones are on show at first. */
const SHORT_LIST = 6;
/** Of English, roughly. */
const WORDS_PER_TOKEN = 0.75;
const ROUGHLY = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 });

function ContextChoice({ fit, chosen }: { fit: HubFit; chosen: number }): ReactNode {
  const [first] = useState(fit.contextLength);
  const longest = fit.trainedContextLength ?? Math.max(...CONTEXTS);
  const lengths = [...new Set([...CONTEXTS.filter((length) => length < longest), longest, first])];
  const choices = lengths
    .sort((one, other) => one - other)
    .map((value) => ({
      value,
      label: value % 1024 === 0 ? `${value / 1024}K` : value.toLocaleString('en-US'),
    }));
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
      <p>
        Context{' '}
        <span className="text-muted">· holds about {ROUGHLY.format(chosen * WORDS_PER_TOKEN)} words</span>
      </p>
      <Segmented label="Context to fit, in tokens" choices={choices} value={chosen} onChange={checkFit} />
    </div>
  );
}

function Choices({ open, quantizations }: { open: OpenRepo; quantizations: Quantization[] }): ReactNode {
  const { repo, fit, busy } = open;
  const [showsAll, setShowsAll] = useState(false);
  const isShortened =
    !showsAll && quantizations.length > SHORT_LIST && quantizations.some(({ common }) => common);
  const shown = quantizations.filter(
    ({ common, selector }) => !isShortened || common || selector === fit?.recommended,
  );
  return (
    <>
      <ul aria-label={`Sizes of ${repo}`} aria-busy={busy} className="divide-y rounded-lg border">
        {shown.map((quantization) => (
          <QuantizationRow key={quantization.selector} quantization={quantization} fit={fit} />
        ))}
      </ul>
      <div className="flex items-center justify-between gap-4 text-xs text-muted">
        <p>
          {fit?.availableBytes ? `This computer has ${formatBytes(fit.availableBytes)} of memory. ` : ''}
          <HubLink path={repo}>About this model, and its licence</HubLink>
        </p>
        {(showsAll || shown.length < quantizations.length) && (
          <Button look="quiet" className="-my-1 -mr-2.5" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Show fewer' : `Show all ${quantizations.length}`}
          </Button>
        )}
      </div>
    </>
  );
}

/** A repository's quantisations, and how each would fit. */
export function Repository({ open }: { open: OpenRepo }): ReactNode {
  const { repo, quantizations, fit, busy, problem } = open;
  const estimated = fit !== null && fit.estimates.length > 0;
  return (
    <div className="flex animate-arrive flex-col gap-3 px-4 pt-2 pb-4">
      {busy && !fit && <Waiting>{quantizations ? 'Checking what fits' : 'Listing its files'}</Waiting>}
      {problem && <Problem problem={problem} repo={repo} onRetry={() => checkFit()} />}
      {estimated && <ContextChoice fit={fit} chosen={open.contextLength ?? fit.contextLength} />}
      {estimated && fit.recommended === null && (
        <Notice level="warning">
          None of these fits this computer. Try a shorter context, or a smaller model.
        </Notice>
      )}
      <Notices level="warning" texts={fit?.caveats ?? []} />
      {quantizations?.length === 0 && (
        <Notice level="info">This repository holds no GGUF model, only files that go with one.</Notice>
      )}
      {quantizations !== null && quantizations.length > 0 && (
        <Choices open={open} quantizations={quantizations} />
      )}
    </div>
  );
}
