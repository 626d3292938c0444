export { cellsAt } from '../../contract/canvas-edits.ts';
