import { writeCheckpoint } from '../../models/convert/support/checkpoint.ts';
import { RECIPES } from '../../models/convert/support/recipes.ts';
import { temporaryHome } from '../../support/home.ts';

/** Safetensors that take long enough to convert for a kill to land in the middle. */
export function slowCheckpoint() {
  const recipe = RECIPES.llama3;
  return writeCheckpoint(temporaryHome(), {
    ...recipe,
    config: { ...recipe.config, intermediate_size: 4096 },
  });
}
