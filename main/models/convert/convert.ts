import { existsSync } from 'node:fs';
import { bertBlueprint } from './bert.ts';
import { isBert } from './formats/config.ts';
import { decoderBlueprint } from './decoder.ts';
import { FILES, readJson } from './formats/files.ts';
import { writeGguf } from './formats/gguf-writer.ts';
import type { Conversion } from './plan.ts';
import { transcode } from './transcode.ts';

type OnProgress = (completedBytes: number, totalBytes: number) => void;

const PROGRESS_STEPS = 200;

/** The whole conversion. It blocks its thread from start to end. */
export function convert(conversion: Conversion, onProgress: OnProgress): void {
  const { folder, destination } = conversion;
  if (!existsSync(folder)) throw new Error(`the folder ${folder} does not exist.`);
  const config = readJson(folder, FILES.config);
  const { metadata, computed, plan } = (isBert(config) ? bertBlueprint : decoderBlueprint)(
    conversion,
    config,
  );
  const advance = startProgress(
    plan.reduce((sum, { stored }) => sum + stored.byteLength, 0),
    onProgress,
  );
  const weights = plan.map((tensor) => ({
    name: tensor.target,
    shape: tensor.stored.shape,
    type: tensor.type,
    pieces: transcode(tensor, advance),
  }));
  writeGguf(destination, metadata, [...computed, ...weights]);
}

/** Reports the start, the end and a bounded number of steps between, whatever the model's size. */
function startProgress(totalBytes: number, onProgress: OnProgress): (bytes: number) => void {
  const step = (bytes: number): number => Math.floor((bytes / totalBytes) * PROGRESS_STEPS);
  let completedBytes = 0;
  onProgress(0, totalBytes);
  return (bytes) => {
    completedBytes += bytes;
    if (step(completedBytes) > step(completedBytes - bytes)) onProgress(completedBytes, totalBytes);
  };
}
