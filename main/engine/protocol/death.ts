const SIGNAL_CAUSES: Partial<Record<NodeJS.Signals, string>> = {
  SIGKILL:
    'it was killed, which the system does when memory runs out. Close other apps, or choose a smaller model or context',
  SIGBUS: 'the model file was changed, cut or unplugged while in use',
  SIGILL: 'it used an instruction that this processor lacks',
  SIGSEGV: 'it crashed on an invalid memory access',
};

/** Windows has no such signals, and gives the fault as the exit code. */
const WINDOWS_FAULTS: Record<number, NodeJS.Signals> = {
  0xc0000005: 'SIGSEGV',
  0xc0000006: 'SIGBUS',
  0xc000001d: 'SIGILL',
};

export const VISUAL_CPP_CURE =
  'llama.cpp needs Microsoft’s Visual C++ runtime, 14.40 or later: run `winget install Microsoft.VCRedist.2015+.x64`';

/** An older runtime ends in an access violation, and a missing one in a DLL that is not found or does not start. */
const RUNTIME_FAULTS = [0xc0000005, 0xc0000135, 0xc0000139, 0xc0000142];

/** ggml prints "path/file.cpp:123: what failed" before it aborts; Node prints "SomeError: what failed". */
const LAST_WORDS = /^\S+\.(?:c|cpp|cu|h|m):\d+: (?<native>.+)|^\w*Error\b[^:]*: (?<script>.+)/;

/** Why the engine process ended, from how it exited and the last lines that it printed. */
export function describeDeath(code: number | null, signal: NodeJS.Signals | null, output: string[]): string {
  const fault = signal ?? WINDOWS_FAULTS[code ?? 0];
  const known = fault && SIGNAL_CAUSES[fault];
  const words = output.map((line) => LAST_WORDS.exec(line)?.groups).findLast(Boolean);
  const cause = known ?? words?.native ?? words?.script ?? 'it gave no reason';
  const cure = RUNTIME_FAULTS.includes(code ?? 0)
    ? ` If that happens with every model, ${VISUAL_CPP_CURE}.`
    : '';
  return `The engine stopped (${signal ?? `exit code ${code ?? 'unknown'}`}): ${cause.replace(/\.$/, '')}.${cure}`;
}
