// Ends the engine process when main has gone, however that happened: main holds the other end of standard input.
// It has a thread of its own because any other thread may be inside a long call to llama.cpp.
import { flushCompileCache } from 'node:module';
import { Socket } from 'node:net';

new Socket({ fd: 0, writable: false })
  .on('error', () => undefined)
  .on('close', () => process.kill(process.pid, 'SIGKILL'))
  .resume();
flushCompileCache();
