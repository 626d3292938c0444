// Runs a tiny model on llama.cpp's CUDA build, in a process of its own: ggml aborts on any CUDA error.
import { loadAddon } from '../../addon/addon.ts';
import { runCheckModel } from '../../addon/diffusion-gemma-check.ts';
import { messageOf } from '../../../../support/errors.ts';
import { openBuild } from '../build.ts';
import { NO_BUILD_CODE } from './cuda-trial.ts';

try {
  await openBuild('cuda');
} catch {
  process.exit(NO_BUILD_CODE);
}
try {
  if (loadAddon().listGpus().length === 0) throw new Error('it found no GPU');
  runCheckModel();
} catch (error) {
  process.stderr.write(`CUDA error: ${messageOf(error)}\n`);
  process.exit(1);
}
process.exit(0);
