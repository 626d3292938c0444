export { CONFIGURATION as default } from './scripts/lint/layers.ts';
