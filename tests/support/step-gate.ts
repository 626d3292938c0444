import { onTestFinished } from 'vitest';
import type { Services } from '../../main/services/services.ts';

/**
 * Holds back the real engine's frames until the test lets them through, since a tiny model finishes sooner
 * than anyone can look. A run that has been stopped passes freely, so it takes no frame meant for the next.
 */
export function gateSteps({ engine }: Pick<Services, 'engine'>) {
  const generate = engine.generate.bind(engine);
  let allowed = 0;
  const waiting: (() => void)[] = [];
  const wake = () => {
    for (const resolve of waiting.splice(0)) resolve();
  };
  const allow = (frames: number) => {
    allowed += frames;
    wake();
  };
  engine.generate = async function* (model, request, signal) {
    signal?.addEventListener('abort', wake);
    for await (const event of generate(model, request, signal)) {
      if (event.type === 'frame') {
        while (allowed === 0 && !signal?.aborted) await new Promise<void>((resolve) => waiting.push(resolve));
        if (!signal?.aborted) allowed--;
      }
      yield event;
    }
  };
  onTestFinished(() => allow(Infinity));
  return allow;
}
