import { join } from 'node:path';
import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../main/support/installation.ts';
import { includeFindings } from '../../scripts/lint/cpp.ts';

// The project's own configuration, less the rules that need the file to exist.
const eslint = new ESLint({ cwd: ROOT, overrideConfig: typescript.configs.disableTypeChecked });

async function breaches(file: string, code: string) {
  const [{ messages }] = await eslint.lintText(code, { filePath: join(ROOT, file) });
  expect(messages.filter(({ fatal }) => fatal)).toEqual([]);
  return messages.filter(({ ruleId }) => ruleId === 'gesso/layers').length;
}

describe('TypeScript', () => {
  test.each([
    ['contract/a.ts', '../main/support/errors.ts'],
    ['contract/a.ts', 'node:fs'],
    ['renderer/chat/a.tsx', '../../main/services/services.ts'],
    ['renderer/a.ts', 'electron'],
    ['preload/a.ts', '../renderer/main.tsx'],
    ['main/workspace/chats/a.ts', '../cli/main.ts'],
    ['main/services/services.ts', './rpc/router.ts'],
    ['main/frontends/web/a.ts', '../../tests/support/home.ts'],
    ['main/frontends/cli/a.ts', 'electron/main'],
    ['main/engine/a.ts', 'node-llama-cpp'],
  ])('%s may not import %s', async (file, specifier) => {
    expect(await breaches(file, `import '${specifier}';`)).toBe(1);
  });

  test.each([
    ['renderer/chat/a.tsx', '../../contract/rpc/contract.ts'],
    ['preload/a.ts', 'electron'],
    ['main/frontends/desktop/a.ts', 'electron'],
    ['main/activity/a.ts', 'electron-log/node.js'],
    ['main/frontends/cli/a.ts', '../web/server.ts'],
    ['main/engine/process/a.ts', 'node-llama-cpp'],
    ['bench/a.ts', 'node-llama-cpp'],
  ])('%s may import %s', async (file, specifier) => {
    expect(await breaches(file, `import '${specifier}';`)).toBe(0);
  });

  test.each([
    "import type { App } from 'electron';",
    "await import('electron');",
    "export * from 'electron';",
    "export { app } from 'electron';",
    "type App = import('electron').App;",
  ])('the rule sees `%s`', async (code) => {
    expect(await breaches('main/workspace/chats/a.ts', code)).toBe(1);
  });
});

test.each([
  ['native/sampler/a.cpp', '<llama.h>', 1],
  ['native/sampler/cpu/a.h', '"ggml-cpu.h"', 1],
  ['native/sampler/a.cpp', '"runtime/model.h"', 1],
  ['native/sampler/a.cpp', '"../runtime/model.h"', 1],
  ['native/sampler/a.cpp', '<napi.h>', 1],
  ['native/llama/a.cpp', '<node_api.h>', 1],
  ['native/llama/a.cpp', '"binding/sampler_binding.h"', 1],
  ['native/llama/a.cpp', '<llama.h>', 0],
  ['native/llama/a.cpp', '"sampler/row.h"', 0],
  ['native/binding/a.cpp', '<napi.h>', 0],
])('C++: %s including %s is %i breach', (file, header, count) => {
  expect(includeFindings(file, `#include <vector>\n#include ${header}\n`)).toHaveLength(count);
});
