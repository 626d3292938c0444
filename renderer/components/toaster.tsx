import { Toast } from '@base-ui/react/toast';
import { CircleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { toasts } from './toasts.ts';

function ToastList(): ReactNode {
  return Toast.useToastManager().toasts.map((toast) => (
    <Toast.Root
      key={toast.id}
      toast={toast}
      swipeDirection={[]}
      className="pointer-events-auto flex max-w-full items-center gap-2 rounded-xl border border-line-strong bg-raised py-1 pr-1 pl-3.5 [app-region:no-drag] shadow-float transition duration-150 data-ending-style:opacity-0 data-limited:hidden data-starting-style:-translate-y-2 data-starting-style:opacity-0"
    >
      {toast.type === 'error' && <CircleAlert className="text-danger" />}
      <Toast.Title render={<p />} className="min-w-0 py-1 wrap-anywhere select-text" />
      <Toast.Action className="h-7 shrink-0 rounded-md px-2 font-medium text-accent hover:bg-hover" />
      <Toast.Close
        aria-label="Dismiss"
        aria-hidden={false}
        className="grid size-7 shrink-0 place-items-center rounded-md text-muted hover:bg-hover"
      >
        <X className="size-3.5" />
      </Toast.Close>
    </Toast.Root>
  ));
}

export function Toaster(): ReactNode {
  return (
    <Toast.Provider toastManager={toasts}>
      <Toast.Portal>
        <Toast.Viewport className="pointer-events-none fixed inset-x-0 top-1.5 mx-auto flex max-w-lg flex-col items-center gap-2 px-4 outline-none">
          <ToastList />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}
