import { existsSync } from 'node:fs';
import { bertBlueprint } from './bert.ts';
import { designOf } from './formats/config.ts';
import { decoderBlueprint } from './decoder.ts';
import { FILES, readJson } from './formats/files.ts';
import { writeGguf } from './formats/gguf-writer.ts';
import { projectorBeside, type Blueprint, type Conversion } from './plan.ts';
import { smolVlmBlueprint } from './smolvlm.ts';
import { transcode } from './transcode.ts';

type OnProgress = (completedBytes: number, totalBytes: number) => void;

const PROGRESS_STEPS = 200;

const BLUEPRINTS = { bert: bertBlueprint, smolvlm: smolVlmBlueprint, decoder: decoderBlueprint };

/** The whole conversion. It blocks its thread from start to end. */
export function convert(conversion: Conversion, onProgress: OnProgress): void {
  const { folder, destination } = conversion;
  if (!existsSync(folder)) throw new Error(`the folder ${folder} does not exist.`);
  const config = readJson(folder, FILES.config);
  const model = BLUEPRINTS[designOf(config)](conversion, config);
  const advance = startProgress(
    [...model.plan, ...(model.projector?.plan ?? [])].reduce((sum, { stored }) => sum + stored.byteLength, 0),
    onProgress,
  );
  write(destination, model, advance);
  if (model.projector) write(projectorBeside(destination), model.projector, advance);
}

function write(
  path: string,
  { metadata, computed, plan }: Blueprint,
  advance: (bytes: number) => void,
): void {
  const weights = plan.map((tensor) => ({
    name: tensor.target,
    shape: tensor.stored.shape,
    type: tensor.type,
    pieces: transcode(tensor, advance),
  }));
  writeGguf(path, metadata, [...computed, ...weights]);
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
