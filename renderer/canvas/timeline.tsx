import { Pause, Play } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import type { Frame } from '../../contract/canvas.ts';
import { IconButton } from '../components/icon-button.tsx';
import { Slider } from '../components/slider.tsx';
import { useOpenCanvas } from '../state/open-canvas.ts';

/** Playback keeps a pace that the eye can follow, however fast or slow the machine was. */
const PLAYBACK_MS = 5000;
const STEP_MS = { least: 30, most: 450 };

export function Timeline({ frames, position }: { frames: readonly Frame[]; position: number }): ReactNode {
  const playing = useOpenCanvas((open) => open.playing);
  const last = frames.length - 1;
  const stepMs = Math.min(Math.max(PLAYBACK_MS / frames.length, STEP_MS.least), STEP_MS.most);

  useEffect(() => {
    if (!playing) return;
    const timer = setTimeout(() => {
      const { canvas } = useOpenCanvas.getState();
      const ended = position + 2 >= (canvas?.frames.length ?? 0);
      useOpenCanvas.setState(ended ? { position: null, playing: false } : { position: position + 1 });
    }, stepMs);
    return () => {
      clearTimeout(timer);
    };
  }, [playing, position, stepMs]);

  return (
    <>
      <IconButton
        label={playing ? 'Pause' : 'Replay'}
        Icon={playing ? Pause : Play}
        small
        disabled={last < 1}
        className="-ml-1.5 text-ink! *:fill-current"
        onClick={() => {
          const from = playing || position < last ? position : 0;
          useOpenCanvas.setState({ playing: !playing, position: from, selection: null });
        }}
      />
      <Slider
        label="Timeline"
        valueText={`Step ${frames[position]?.step ?? 0} of ${frames[last]?.step ?? 0}`}
        value={position}
        min={0}
        max={Math.max(last, 1)}
        step={1}
        disabled={last < 1}
        accented
        className="mr-2 flex-1"
        onChange={(next) => {
          useOpenCanvas.setState({ position: next < last ? next : null, playing: false, selection: null });
        }}
      />
    </>
  );
}
