import { registerHooks } from 'node:module';

/**
 * On Linux, node-llama-cpp tries a build in a process of its own before each load, so that after a crash it can go on
 * to the next build. The CPU build has no next, and the supervisor explains a crash, so that trial only adds a quarter
 * of a second. No option turns it off, so the module that runs it is wrapped. Call this before importing the package.
 */
export function skipCpuBuildTrial(): void {
  if (process.platform !== 'linux') return;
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
}
