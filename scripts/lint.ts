// Lints everything, or only the files and folders that are named.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ESLint } from 'eslint';
import { ROOT } from '../main/support/installation.ts';
import { lintCpp } from './lint/cpp.ts';
import { lintImports } from './lint/layers.ts';
import { cppFiles } from './support/files.ts';
import { runScript } from './support/script.ts';

async function lintScripts(paths: string[]): Promise<string[]> {
  const eslint = new ESLint({ cwd: ROOT, errorOnUnmatchedPattern: false, warnIgnored: false });
  const report = await (await eslint.loadFormatter()).format(await eslint.lintFiles(paths));
  return report === '' ? [] : [report];
}

await runScript(async () => {
  const named = process.argv.slice(2).map((path) => resolve(path));
  const missing = named.find((path) => !existsSync(path));
  if (missing !== undefined) throw new Error(`There is nothing to lint at ${missing}.`);
  const paths = named.length > 0 ? named : [ROOT];
  const findings = [
    ...(await lintImports()),
    ...(await lintScripts(paths)),
    ...(await lintCpp(cppFiles().filter((file) => paths.some((path) => file.startsWith(path))))),
  ];
  if (findings.length > 0) throw new Error(findings.join('\n\n'));
});
