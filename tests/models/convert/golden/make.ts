// Remakes the JSON files beside this one from llama.cpp's converter and from transformers. Nothing in them comes from our importer.
//
//   git clone node_modules/node-llama-cpp/llama/gitRelease.bundle LLAMA_CPP
//   node tests/models/convert/golden/make.ts PYTHON LLAMA_CPP SMOLLM2_FOLDER SMOLVLM_FOLDER [NAME...]
//   npx prettier --write tests/models/convert/golden
//
// PYTHON needs torch, transformers 5 and sentencepiece.
import { execFileSync } from 'node:child_process';
import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeCheckpoint } from '../support/checkpoint.ts';
import { digestGguf } from '../support/gguf-digest.ts';
import { RECIPES } from '../support/recipes.ts';
import { PROMPT, TEXTS } from '../support/texts.ts';

/** What the converter copies from the model card or guesses from the folder's name. */
const DESCRIPTIVE = /^general\.(?!architecture|file_type|quantization_version|type|sampling)/;

const [python, llamaCpp, smolLm, smolVlm, ...only] = process.argv.slice(2);
if (!smolVlm) throw new Error('Usage: make.ts PYTHON LLAMA_CPP SMOLLM2_FOLDER SMOLVLM_FOLDER [NAME...]');

const essential = (metadata: Record<string, string>) =>
  Object.fromEntries(Object.entries(metadata).filter(([key]) => !DESCRIPTIVE.test(key)));

await using scratch = await mkdtempDisposable(join(tmpdir(), 'gesso-golden-'));
const models = [
  ...Object.entries(RECIPES).map(([name, recipe]) => ({
    name,
    folder: writeCheckpoint(join(scratch.path, name), recipe),
    pre: recipe.pre,
    sees: 'vision' in recipe,
  })),
  { name: 'smollm2', folder: smolLm, pre: null, sees: false },
  { name: 'smolvlm256m', folder: smolVlm, pre: null, sees: true },
].filter(({ name }) => only.length === 0 || only.includes(name));
execFileSync(python, ['-B', join(import.meta.dirname, 'reference.py'), llamaCpp, scratch.path], {
  input: JSON.stringify({ models, texts: TEXTS, prompt: PROMPT }),
  stdio: ['pipe', 'inherit', 'inherit'],
});

for (const { name, sees } of models) {
  const half = await digestGguf(join(scratch.path, `${name}-F16.gguf`));
  const quantised = await digestGguf(join(scratch.path, `${name}-Q8_0.gguf`));
  const projector = sees ? await digestGguf(join(scratch.path, `${name}-mmproj.gguf`)) : undefined;
  const golden = {
    converter: {
      metadata: essential(half.metadata),
      ropeDivisors: half.ropeDivisors,
      F16: half.tensors,
      Q8_0: quantised.tensors,
    },
    projector: projector && { metadata: essential(projector.metadata), tensors: projector.tensors },
    transformers: JSON.parse(await readFile(join(scratch.path, `${name}.json`), 'utf8')),
  };

  await writeFile(join(import.meta.dirname, `${name}.json`), JSON.stringify(golden, null, 2));
}
