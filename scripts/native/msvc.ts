import { join } from 'node:path';
import { findVisualStudio } from '../bootstrap/visual-studio.js';
import { run } from '../support/command.ts';
import { NODE_EXPORTS, OWN_HEADERS, SYSTEM_HEADERS } from './headers.ts';
import { DEFINES, instructionSetOf } from './toolchain.ts';
import type { Architecture, InstructionSet, Toolchain } from './toolchain.ts';

const INSTRUCTION_FLAGS: Record<InstructionSet, string[]> = {
  avx2: ['/arch:AVX2'],
  avx512: ['/arch:AVX512'],
  vnni: ['/arch:AVX512'],
  neon: [],
  dotprod: [],
};

/** The variables of a developer prompt, which tell cl.exe where the SDK's headers and libraries are. */
async function developerEnvironment(architecture: Architecture): Promise<NodeJS.ProcessEnv> {
  const installation = findVisualStudio();
  if (installation === null) throw new Error('Visual Studio 2022 or later with its C++ tools was not found.');
  const script = join(installation, 'VC', 'Auxiliary', 'Build', 'vcvarsall.bat');
  // `set` writes in the console's code page, which would garble a folder name outside ASCII.
  const listing = await run({
    program: process.env.ComSpec ?? 'cmd.exe',
    args: ['/d', '/s', '/c', `"chcp 65001 >nul && call "${script}" ${architecture} >nul && set"`],
    verbatim: true,
  });
  const env: NodeJS.ProcessEnv = {};
  for (const [, name, value] of listing.matchAll(/^([^=\r\n]+)=(.*)$/gm)) {
    if (name !== undefined) env[name] = value;
  }
  return env;
}

function parseSourceDependencies(text: string): string[] {
  const { Data } = JSON.parse(text) as { Data: { Source: string; Includes: string[] } };
  return [Data.Source, ...Data.Includes];
}

export async function msvcToolchain(architecture: Architecture): Promise<Toolchain> {
  const env = await developerEnvironment(architecture);
  return {
    platform: 'win32',
    architecture,
    compile: (source, object, dependencies, foreign) => {
      const instructionSet = instructionSetOf(source);
      const args = [
        ...['/nologo', '/std:c++20', '/permissive-', '/Zc:__cplusplus', '/Zc:preprocessor', '/utf-8'],
        // Since Visual Studio 2022, /fp:precise fuses no multiply-add. /MT spares users the redistributable.
        ...['/O2', '/fp:precise', '/EHsc', '/MT', '/bigobj', '/W3', '/external:W0'],
        ...[...DEFINES, 'NOMINMAX', '_CRT_SECURE_NO_WARNINGS'].map((name) => `/D${name}`),
        `/I${OWN_HEADERS}`,
        ...SYSTEM_HEADERS.flatMap((folder) => ['/external:I', folder]),
        // There, functions with C names throw.
        ...(foreign ? ['/EHc-', ...foreign.flatMap((folder) => ['/external:I', folder])] : []),
        ...(instructionSet ? INSTRUCTION_FLAGS[instructionSet] : []),
        ...['/sourceDependencies', dependencies, '/c', source, `/Fo${object}`],
      ];
      return { program: 'cl.exe', args, env };
    },
    parseDependencies: parseSourceDependencies,
    link: (product, objects, output) => {
      const common = ['/NOLOGO', `/MACHINE:${architecture.toUpperCase()}`];
      const link = [...common, `/OUT:${output}`, ...objects];
      if (product === 'executable') return [{ program: 'link.exe', args: link, env }];
      // The addon is loaded only by node.exe, never by Electron, so it needs no delay-load hook.
      const imports = `${output}.imports.lib`;
      return [
        { program: 'lib.exe', args: [...common, `/DEF:${NODE_EXPORTS}`, `/OUT:${imports}`], env },
        { program: 'link.exe', args: [...link, '/DLL', imports], env },
      ];
    },
  };
}
