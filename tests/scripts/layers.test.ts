import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { describe, expect, test } from 'vitest';
import { includeFindings } from '../../scripts/lint/cpp.ts';
import { lintImports } from '../../scripts/lint/layers.ts';
import { temporaryHome } from '../support/home.ts';

/** The names of the rules that a project of these files breaks. */
async function broken(files: Record<string, string>) {
  const root = temporaryHome();
  for (const [path, code] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), code);
  }
  const [report = ''] = await lintImports(root, Object.keys(files).slice(0, 1));
  return new Set([...report.matchAll(/error\S* (layers(?=-of-)|[\w-]+(?=:))/g)].map(([, rule]) => rule));
}

/** One file that imports a package, or another file of ours. */
function importing(file: string, target: string) {
  if (!target.endsWith('.ts')) return { [file]: `import '${target}';` };
  return { [file]: `import './${posix.relative(posix.dirname(file), target)}';`, [target]: '' };
}

describe('TypeScript', () => {
  test.each([
    ['contract/a.ts', 'main/support/b.ts', 'reach'],
    ['contract/a.ts', 'node:fs', 'no-node'],
    ['renderer/chat/a.tsx', 'main/services/b.ts', 'reach'],
    ['renderer/components/a.tsx', 'renderer/chat/b.ts', 'layers'],
    ['renderer/a.ts', 'electron', 'packages'],
    ['preload/a.ts', 'renderer/b.ts', 'reach'],
    ['main/workspace/chats/a.ts', 'main/frontends/cli/b.ts', 'layers'],
    ['main/engine/supervisor/a.ts', 'main/engine/process/b.ts', 'layers'],
    ['main/engine/process/a.ts', 'main/engine/supervisor/b.ts', 'layers'],
    ['main/engine/protocol/a.ts', 'main/engine/process/b.ts', 'layers'],
    ['main/engine/process/decode/a.ts', 'main/engine/process/text/b.ts', 'layers'],
    ['main/models/a.ts', 'main/unlisted/b.ts', 'layers'],
    ['renderer/markdown/highlight/a.ts', 'renderer/markdown/b.ts', 'layers'],
    ['main/frontends/web/a.ts', 'tests/support/b.ts', 'reach'],
    ['main/frontends/cli/a.ts', 'electron/main', 'packages'],
    ['main/engine/supervisor/a.ts', 'node-llama-cpp', 'packages'],
  ])('%s may not import %s', async (file, target, rule) => {
    expect(await broken(importing(file, target))).toEqual(new Set([rule]));
  });

  test.each([
    ['renderer/chat/a.tsx', 'contract/rpc/b.ts'],
    ['preload/a.ts', 'electron'],
    ['main/frontends/desktop/a.ts', 'electron'],
    ['main/activity/a.ts', 'electron-log/node.js'],
    ['main/frontends/cli/a.ts', 'main/frontends/web/b.ts'],
    ['main/engine/process/a.ts', 'node-llama-cpp'],
  ])('%s may import %s', async (file, target) => {
    expect(await broken(importing(file, target))).toEqual(new Set());
  });

  test('two files may not import each other, even for types alone', async () => {
    const files = {
      'main/support/a.ts': "import type { B } from './b.ts'; export type A = B[];",
      'main/support/b.ts': "import type { A } from './a.ts'; export type B = { a: A };",
    };
    expect(await broken(files)).toEqual(new Set(['file-cycles']));
  });

  test('two folders may not import each other, even through different files', async () => {
    const files = {
      ...importing('main/new/a.ts', 'main/newer/b.ts'),
      ...importing('main/newer/b.ts', 'main/new/c.ts'),
    };
    expect(await broken(files)).toEqual(new Set(['folder-cycles']));
  });
});

test.each([
  ['native/sampler/a.cpp', '<llama.h>', 1],
  ['native/sampler/cpu/a.h', '"ggml-cpu.h"', 1],
  ['native/sampler/a.cpp', '"llama/model.h"', 1],
  ['native/sampler/a.cpp', '"../llama/model.h"', 1],
  ['native/sampler/a.cpp', '<napi.h>', 1],
  ['native/llama/a.cpp', '<node_api.h>', 1],
  ['native/llama/a.cpp', '"binding/sampler_binding.h"', 1],
  ['native/llama/a.cpp', '<llama.h>', 0],
  ['native/llama/a.cpp', '"platform/shared_library.h"', 0],
  ['native/binding/a.cpp', '<napi.h>', 0],
])('C++: %s including %s is %i breach', (file, header, count) => {
  expect(includeFindings(file, `#include <vector>\n#include ${header}\n`)).toHaveLength(count);
});
