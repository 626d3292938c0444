// Loaded into the engine. Its text thread says so and never returns from its first message, as in a long native call.
const { writeSync } = process.getBuiltinModule('node:fs');
const { Socket } = process.getBuiltinModule('node:net');
const { isMainThread } = process.getBuiltinModule('node:worker_threads');

if (isMainThread && /process.main\.[jt]s$/.test(process.argv[1] ?? '')) {
  Socket.prototype.push = () => {
    writeSync(2, 'spinning\n');
    for (;;);
  };
}
