import { workerData } from 'node:worker_threads';
import { convertPeft, type PeftConversion } from './convert-peft.ts';

convertPeft(workerData as PeftConversion);
