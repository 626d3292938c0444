import { registerHooks, type ModuleHooks } from 'node:module';
import type * as NodeLlamaCpp from 'node-llama-cpp';

let importing: Promise<typeof NodeLlamaCpp> | undefined;

/** The package takes as long to import as a small model does to load, so only what must ask it something imports it. */
export function importNodeLlamaCpp(): Promise<typeof NodeLlamaCpp> {
  if (importing) return importing;
  const hooks = skipCpuBuildTrial();
  importing = import('node-llama-cpp').finally(() => hooks?.deregister());
  return importing;
}

/**
 * On Linux, node-llama-cpp tries a build in a process of its own before each load, so that after a crash it can go on
 * to the next build. The CPU build has no next, and the supervisor explains a crash, so that trial only adds a quarter
 * of a second. No option turns it off, so the module that runs it is wrapped.
 */
function skipCpuBuildTrial(): ModuleHooks | undefined {
  if (process.platform !== 'linux') return undefined;
  const hooks = registerHooks({
    load(url, context, nextLoad) {
      if (!url.endsWith('/bindings/utils/testBindingBinary.js')) return nextLoad(url, context);
      hooks.deregister();
      const source = `
        import { testBindingBinary as trial } from ${JSON.stringify(`${url}?unwrapped`)};
        export const testBindingBinary = (path, backends, gpu, ...rest) =>
          gpu === false || trial(path, backends, gpu, ...rest);`;
      return { format: 'module', source, shortCircuit: true };
    },
  });
  return hooks;
}
