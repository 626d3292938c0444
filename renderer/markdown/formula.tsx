import { memo, useLayoutEffect, useRef, type ReactNode } from 'react';
import type * as Katex from './katex.ts';

/** `maxSize` is in ems: a formula may not claim the whole screen. */
const OPTIONS = { strict: false, trust: false, maxSize: 20 };

let katex: typeof Katex | undefined;

/** What cannot be typeset, because it is wrong or KaTeX is on its way, is shown as its source. */
function typeset(element: HTMLElement, tex: string, source: string, displayMode: boolean): void {
  try {
    if (katex) katex.render(tex, element, { ...OPTIONS, displayMode });
    else element.textContent = source;
  } catch {
    element.textContent = source;
  }
}

export const FormulaView = memo(function FormulaView({
  tex,
  source,
  display,
}: {
  tex: string;
  source: string;
  display: boolean;
}): ReactNode {
  const ref = useRef<HTMLSpanElement>(null);

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    typeset(element, tex, source, display);
    if (katex) return;
    let current = true;
    void import('./katex.ts').then((module) => {
      katex = module;
      if (current) typeset(element, tex, source, display);
    });
    return () => {
      current = false;
    };
  }, [tex, source, display]);

  return <span ref={ref} className={display ? 'formula-block text-center' : undefined} />;
});
