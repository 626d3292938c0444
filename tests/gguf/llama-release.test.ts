// Holds what Gesso assumes of llama.cpp to the source that node-llama-cpp carries.
// See docs/internals/upgrading-llama-cpp.md.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ROLLBACK_ARCHITECTURES } from '../../main/engine/process/load/speculation-memory.ts';
import { LAYER_INPUT_ARCHITECTURES, MTP_ARCHITECTURES } from '../../main/gguf/drafters.ts';
import { familyOf } from '../../main/gguf/family.ts';
import { LLAMA_ARCHITECTURES, LLAMA_RELEASE, obstacleTo } from '../../main/gguf/support.ts';
import { ROOT } from '../../main/support/installation.ts';
import { checkOutLlama } from '../../scripts/native/headers.ts';

const clone = mkdtempSync(join(tmpdir(), 'gesso-llama-'));
afterAll(() => rmSync(clone, { recursive: true }));
await checkOutLlama(clone, ['src', 'include', 'ggml/include']);

const read = (...path: string[]) => readFileSync(join(...path), 'utf8').replaceAll('\r\n', '\n');
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, first]) => first);

/** The function whose definition holds `name`, up to its closing brace. */
function definitionOf(file: string, name: string) {
  const text = read(clone, 'src', file);
  const start = text.indexOf(name);
  expect(start, `${name} in ${file}`).toBeGreaterThan(0);
  return text.slice(start, text.indexOf('\n}', start));
}

const ARCHITECTURES = new Map(
  [...read(clone, 'src/llama-arch.cpp').matchAll(/\{ (LLM_ARCH_\w+), +"([\w-]+)"/g)].map(([, id, name]) => [
    id,
    name,
  ]),
);

test('the release and its architectures are those that Gesso lists', () => {
  expect(JSON.parse(read(ROOT, 'node_modules/node-llama-cpp/llama/llama.cpp.info.json')).tag).toBe(
    LLAMA_RELEASE,
  );
  expect(new Set([...LLAMA_ARCHITECTURES, 'clip'])).toEqual(new Set(ARCHITECTURES.values()));
});

test('Gesso and llama.cpp agree on which architectures are for diffusion', () => {
  const theirs = captures(definitionOf('llama-arch.cpp', 'bool llm_arch_is_diffusion'), /case (\w+):/g);
  const ours = LLAMA_ARCHITECTURES.filter((name) => familyOf(name, new Map()) !== 'autoregressive');
  expect(new Set(ours)).toEqual(new Set(theirs.map((id) => ARCHITECTURES.get(id))));
});

test('Gesso and llama.cpp agree on which architectures can take back a recurrent state', () => {
  const theirs = captures(
    definitionOf('llama-arch.cpp', 'bool llm_arch_supports_rs_rollback'),
    /case (\w+):/g,
  );
  expect(new Set(ROLLBACK_ARCHITECTURES)).toEqual(new Set(theirs.map((id) => ARCHITECTURES.get(id))));
});

/** The classes of the models whose source matches. */
const classesWith = (pattern: RegExp) =>
  readdirSync(join(clone, 'src/models'))
    .map((name) => read(clone, 'src/models', name))
    .filter((source) => pattern.test(source))
    .flatMap((source) => captures(source, /(llama_model_\w+)::build_arch_graph/g));

function architecturesOf(classes: string[]) {
  const cases = [...read(clone, 'src/llama-model.cpp').matchAll(/case (LLM_ARCH_\w+):\s+return new (\w+)/g)];
  return new Set(cases.filter(([, , name]) => classes.includes(name)).map(([, id]) => ARCHITECTURES.get(id)));
}

test('Gesso and llama.cpp agree on which architectures can have which drafters', () => {
  expect(new Set(MTP_ARCHITECTURES)).toEqual(architecturesOf(classesWith(/make_unique<graph_mtp/)));

  const giving = classesWith(/t_layer_inp\[il\] =/);
  const borrowing = read(clone, 'src/models/models.h')
    .split('\nstruct ')
    .filter((text) => giving.includes(captures(text, /using graph = (\w+)/g)[0]))
    .map((text) => text.split(' ')[0]);
  expect(new Set(LAYER_INPUT_ARCHITECTURES)).toEqual(architecturesOf([...giving, ...borrowing]));
});

test('the only architectures with an obstacle of their own are those that score options', () => {
  const obstacles = LLAMA_ARCHITECTURES.map((name) => {
    const arrayLengths = new Map([[`${name}.rope.dimension_sections`, 4]]);
    const metadata = new Map([[`${name}.attention.layer_norm_rms_epsilon`, 1e-6]]);
    return [name, obstacleTo(name, { metadata, arrayLengths, tensors: [] })];
  });
  expect(obstacles.filter(([, obstacle]) => obstacle)).toEqual([
    ['clef', expect.stringContaining('writes no text')],
    ['vllm-decision2', expect.stringContaining('writes no text')],
  ]);
});

test('the table of functions names none that is deprecated', () => {
  const headers = ['include/llama.h', 'ggml/include/ggml.h', 'ggml/include/ggml-backend.h'].map((path) =>
    read(clone, path),
  );
  const deprecated = captures(headers.join('\n'), /DEPRECATED\((?:LLAMA|GGML)_API[^(]*?(\w+) *\(/g);
  expect(deprecated).toContain('llama_load_model_from_file');
  const used = captures(read(ROOT, 'native/llama/api.h'), /X\((\w+)/g);
  expect(used.filter((name) => deprecated.includes(name))).toEqual([]);
});

// If one of these fails, read that function again, and then bring `Batch::check` in native/llama/batch.cpp into line.
test.for([
  ['kv-cache', ['split_simple(n_ubatch)', 'split_seq(n_ubatch)', 'split_equal(n_ubatch, true']],
  ['kv-cache-iswa', ['split_simple(n_ubatch)', 'split_seq(n_ubatch)', 'split_equal(n_ubatch, !unified']],
  ['kv-cache-dsa', ['split_simple(n_ubatch)', 'split_equal(n_ubatch, true']],
  ['kv-cache-dsv4', ['split_seq(n_ubatch)', 'split_equal(n_ubatch, raw_per_seq']],
  ['memory-recurrent', ['split_seq(n_ubatch)', 'split_equal(n_ubatch, true']],
  ['memory-hybrid', ['split_seq(n_ubatch)', 'split_equal(n_ubatch, !unified']],
  ['memory-hybrid-iswa', ['split_seq(n_ubatch)', 'split_equal(n_ubatch, !unified']],
  ['memory-hybrid-idx', ['split_seq(n_ubatch)', 'split_equal(n_ubatch, !unified']],
] as const)('llama-%s.cpp splits a batch by the rules that Gesso follows', ([name, splits]) => {
  const source = definitionOf(`llama-${name}.cpp`, '::init_batch(');
  expect(captures(source, /balloc\.(split_\w+\(n_ubatch(?:\)|, [!\w]+))/g)).toEqual(splits);
});
