import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { convert } from '../../../../main/models/convert/convert.ts';
import type { Conversion } from '../../../../main/models/convert/plan.ts';
import { writeCheckpoint } from './checkpoint.ts';
import { RECIPES, type Recipe, type RecipeName } from './recipes.ts';

/** An empty folder that goes when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'gesso-import-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A recipe's checkpoint. Changes to the two config files are merged into the recipe's own. */
export function checkpoint(
  name: RecipeName,
  changes: Partial<Recipe> = {},
  edit?: Parameters<typeof writeCheckpoint>[2],
) {
  const recipe: Recipe = RECIPES[name];
  const config = { ...recipe.config, ...changes.config };
  const tokenizerConfig = { ...recipe.tokenizerConfig, ...changes.tokenizerConfig };
  return writeCheckpoint(scratch(), { ...recipe, ...changes, config, tokenizerConfig }, edit);
}

/** Converts on this thread, which spares each test the start of a worker. */
export function converted(folder: string, quantization: Conversion['quantization'] = 'F16', name = 'tiny') {
  const destination = join(scratch(), 'model.gguf');
  convert({ folder, destination, quantization, name }, () => undefined);
  return destination;
}
