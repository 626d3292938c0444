import { CircleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { Button } from './button.tsx';
import { Placeholder } from './placeholder.tsx';
import { messageOf } from './toasts.ts';

interface State {
  error: string | null;
}

/** Keeps a fault in one screen from blanking the window, so that the user can still reach the others. */
export class ErrorBoundary extends Component<{ children: ReactNode }, State> {
  override state: State = { error: null };

  static getDerivedStateFromError(error: unknown): State {
    return { error: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.error === null) return this.props.children;
    return (
      <Placeholder icon={<CircleAlert className="size-5" />} title="This could not be shown">
        <p>{this.state.error}</p>
        <Button
          onClick={() => {
            location.reload();
          }}
        >
          Reload
        </Button>
      </Placeholder>
    );
  }
}
