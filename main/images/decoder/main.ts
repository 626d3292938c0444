// Answers each frame on stdin with one on stdout.
import { encodeFrame, frameReader } from '../../engine/protocol/wire.ts';
import type { DecoderRequest } from '../protocol.ts';
import { decode } from './decode.ts';

// libheif prints its complaints, and stdout is for the frames alone.
console.log = console.error;

process.stdin.on(
  'data',
  frameReader((request) => {
    void decode(request as DecoderRequest).then((answer) => process.stdout.write(encodeFrame(answer)));
  }),
);
process.stdin.on('close', () => process.exit());
