import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ROOT } from '../../main/support/installation.ts';
import { buildFolder } from './folder.ts';

/**
 * An installed package may have to compile the addon, and Node runs no TypeScript under node_modules. So each script
 * that it needs gets a JavaScript file in the same place.
 */
export function buildAddonScripts(): Promise<void> {
  const patterns = ['scripts/{build-addon.ts,{bootstrap,native,support}/*}'];
  return buildFolder('scripts', patterns, async (draft, sources) => {
    const { default: typescript } = await import('typescript');
    const compilerOptions = {
      target: typescript.ScriptTarget.ESNext,
      module: typescript.ModuleKind.ESNext,
      verbatimModuleSyntax: true,
      rewriteRelativeImportExtensions: true,
    };
    for (const fileName of sources.filter((source) => !source.endsWith('.d.ts'))) {
      const output = join(draft, relative(join(ROOT, 'scripts'), fileName));
      mkdirSync(dirname(output), { recursive: true });
      if (!fileName.endsWith('.ts')) {
        cpSync(fileName, output);
      } else {
        const { outputText } = typescript.transpileModule(readFileSync(fileName, 'utf8'), {
          compilerOptions,
          fileName,
        });
        writeFileSync(output.replace(/\.ts$/, '.js'), outputText);
      }
    }
  });
}
