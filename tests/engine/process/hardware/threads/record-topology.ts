// Prints what Gesso reads of this machine's processors, to be kept in topologies/.
import { readIfPresent, readTopology } from '../../../../../main/engine/process/hardware/threads/topology.ts';

const files: Record<string, string> = {};
readTopology((path) => {
  const text = readIfPresent(path);
  // The rest of these two says nothing of processors, and much of the process.
  const relevant = path.startsWith('/proc/')
    ? text?.match(/^(Cpus_allowed_list:|0::|\d+:[^:]*\bcpu\b).*\n/gm)
    : [text];
  if (text !== undefined) files[path] = relevant?.join('') ?? '';
  return text;
});
process.stdout.write(`${JSON.stringify(files, null, 2)}\n`);
