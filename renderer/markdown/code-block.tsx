import { createContext, memo, use, useCallback, useLayoutEffect, useRef, type ReactNode } from 'react';
import { CopyButton } from '../components/copy-button.tsx';
import { Grouped } from './grouped.tsx';
import { useHighlighting, type ColouredLine } from './highlight/use-highlighting.ts';

export const StreamingContext = createContext(false);

const Line = memo(function Line({ line }: { line: ColouredLine | string }): ReactNode {
  return (
    <span className="block">
      {typeof line === 'string'
        ? line
        : line.spans.map(({ text, color }, key) => (
            <span key={key} style={{ color }}>
              {text}
            </span>
          ))}
      {'\n'}
    </span>
  );
});

function renderLines(lines: (ColouredLine | string)[]): ReactNode {
  return (
    <span className="skippable block">
      {lines.map((line, key) => (
        <Line key={key} line={line} />
      ))}
    </span>
  );
}

const Caption = memo(function Caption({
  language,
  code,
}: {
  language: string;
  code: () => string;
}): ReactNode {
  return (
    <figcaption className="flex h-9 items-center justify-between pr-1.5 pl-4 text-xs text-muted select-none">
      <span className="truncate">{language}</span>
      <CopyButton label="Copy code" text={code} />
    </figcaption>
  );
});

interface Props {
  code: string;
  /** All that follows the opening fence, which may name a file too. */
  language: string;
  unclosed: boolean;
  /** What Copy gives, where that is not the code on show. */
  copied?: string;
}

export const CodeBlock = memo(function CodeBlock({
  code,
  language,
  unclosed,
  copied = code,
}: Props): ReactNode {
  const lines = code.split('\n');
  const lastLineGrows = use(StreamingContext) && unclosed;
  const coloured = useHighlighting(
    language.split(/\s/)[0] ?? '',
    lines,
    lines.length - (lastLineGrows ? 1 : 0),
  );
  const shown = lines.map((line, index) => (coloured[index]?.text === line ? coloured[index] : line));

  // The caption reads the code when it is clicked, and so need not be drawn again as the code grows.
  const latest = useRef(copied);
  useLayoutEffect(() => {
    latest.current = copied;
  });
  const readCode = useCallback(() => latest.current, []);

  return (
    <figure className="rounded-xl bg-tint dark:bg-raised">
      <Caption language={language} code={readCode} />
      <pre
        tabIndex={0}
        className="overflow-x-auto rounded-b-xl px-4 pb-3.5 text-sm wrap-normal -outline-offset-2"
      >
        <code className="block w-max">
          <Grouped items={shown} size={12} section="span" render={renderLines} />
        </code>
      </pre>
    </figure>
  );
});
