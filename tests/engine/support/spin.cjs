// Loaded into the engine. Its text thread says so and never returns from its first message, as in a long native call.
const { writeSync } = process.getBuiltinModule('node:fs');
const { isMainThread } = process.getBuiltinModule('node:worker_threads');

if (isMainThread && process.send) {
  process.on('message', () => {
    writeSync(2, 'spinning\n');
    for (;;);
  });
}
