import { onTestFinished } from 'vitest';
import { applyFrame, type Cell, type Frame } from '../../../contract/canvas.ts';
import type { NextRun } from '../../../contract/canvases.ts';
import { openServices, type Services } from '../../../main/services/services.ts';
import { temporaryHome } from '../../support/home.ts';
import { eventually } from '../../support/services.ts';

/** The real services with one model in the library, and a request for it. */
export async function servicesWith(path: string, home = temporaryHome()) {
  const services = openServices({ home });
  onTestFinished(services.close);
  const { name: model } = await services.library.resolve(path);
  const request = (fields: Partial<NextRun>): NextRun => ({
    model,
    prompt: '',
    segments: [],
    settings: {},
    ...fields,
  });
  return { ...services, home, model, request };
}

export async function finished({ canvases }: Pick<Services, 'canvases'>, canvasId: string) {
  await eventually(() => canvases.get(canvasId).run.status !== 'streaming');
  return canvases.get(canvasId);
}

export function shownText(frames: Frame[]) {
  return frames
    .reduce<Cell[]>(applyFrame, [])
    .map(({ text }) => text)
    .join('');
}
