import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { formatNames } from '../../../../contract/format.ts';
import { FILES, readJson, singleWeightsIn, validate, weightsIn } from './files.ts';
import { readSafetensors, type StoredTensor } from './safetensors.ts';

export type Checkpoint = ReadonlyMap<string, StoredTensor>;

const shardIndex = z.object({
  weight_map: z.record(
    z.string(),
    z.string().regex(/^[^/\\]+\.safetensors$/, 'expected a safetensors file in the same folder'),
  ),
});

/** Every tensor in a model's folder, whether in one file or in shards. */
export function readCheckpoint(folder: string): Checkpoint {
  const checkpoint = new Map<string, StoredTensor>();
  for (const file of weightFiles(folder)) {
    for (const [name, tensor] of readSafetensors(join(folder, file))) {
      if (checkpoint.has(name)) {
        throw new Error(`${name} is in ${file} and in another shard too. Download the model again.`);
      }
      checkpoint.set(name, tensor);
    }
  }
  return checkpoint;
}

function weightFiles(folder: string): string[] {
  const names = readdirSync(folder);
  const single = singleWeightsIn(names);
  if (single !== undefined) return [single];
  const index = readJson(folder, FILES.shardIndex);
  if (index === undefined) {
    const found = formatNames(weightsIn(names));
    throw new Error(
      found === ''
        ? `there is no model.safetensors or ${FILES.shardIndex}. Only safetensors weights can be imported.`
        : `it has ${found}, but no ${FILES.shardIndex}. For shards, add that file. Otherwise name the one to import model.safetensors.`,
    );
  }
  const shards = [...new Set(Object.values(validate(FILES.shardIndex, shardIndex, index).weight_map))];
  const missing = shards.find((shard) => !existsSync(join(folder, shard)));
  if (missing) throw new Error(`${missing} is missing. Put every shard of the model in one folder.`);
  return shards;
}
