import { useEffect, useRef, useState } from 'react';
import type { HighlightRequest, HighlightResponse, Span } from './protocol.ts';

export interface ColouredLine {
  text: string;
  spans: Span[];
}

const listeners = new Map<number, (lines: Span[][]) => void>();
let worker: Worker | undefined;
let nextBlock = 0;

function send(request: HighlightRequest): void {
  if (!worker) {
    worker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
    worker.addEventListener('message', ({ data }: MessageEvent<HighlightResponse>) => {
      listeners.get(data.block)?.(data.lines);
    });
  }
  worker.postMessage(request);
}

/** Colours the first `count` lines, each once, as they come. The result lags behind them. */
export function useHighlighting(language: string, lines: string[], count: number): ColouredLine[] {
  const [coloured, setColoured] = useState<ColouredLine[]>([]);
  const progress = useRef({ block: 0, sent: 0 });

  useEffect(() => {
    if (!language) return;
    const block = nextBlock++;
    let received: ColouredLine[] = [];
    progress.current = { block, sent: 0 };
    listeners.set(block, (batch) => {
      received = [
        ...received,
        ...batch.map((spans) => ({ spans, text: spans.map(({ text }) => text).join('') })),
      ];
      setColoured(received);
    });
    return () => {
      listeners.delete(block);
      send({ block, language, lines: null });
    };
  }, [language]);

  useEffect(() => {
    const { block, sent } = progress.current;
    if (!language || count <= sent) return;
    send({ block, language, lines: lines.slice(sent, count) });
    progress.current.sent = count;
  }, [language, lines, count]);

  return coloured;
}
