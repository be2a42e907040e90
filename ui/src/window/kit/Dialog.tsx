import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from 'react-aria-components';
import { Button, IconButton } from '../../components/Button';
import './overlay.css';

interface DialogProps {
  title: ReactNode;
  wide?: boolean;
  /** The buttons that follow the one that closes. Enter in a field presses the one whose type is `submit`. */
  actions?: ReactNode;
  closeLabel?: string;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. It is anchored at the top, so that its fields stay put as it grows. */
export function Dialog({ title, wide, actions, closeLabel = 'Cancel', onClose, children }: DialogProps) {
  return (
    <ModalOverlay className="scrim" isOpen onOpenChange={onClose}>
      <Modal className={wide ? 'modal wide' : 'modal'}>
        <AriaDialog className="dialog">
          <div className="dialog-header">
            <Heading slot="title" className="grow">
              {title}
            </Heading>
            <IconButton label="Close" onClick={onClose}>
              <X />
            </IconButton>
          </div>
          <form className="dialog-form" onSubmit={(event) => event.preventDefault()}>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: WebKit scrolls by keyboard only what can take the focus. */}
            <div className="dialog-body stack" tabIndex={0}>
              {children}
            </div>
            {actions && (
              <div className="dialog-footer">
                <Button onClick={onClose}>{closeLabel}</Button>
                {actions}
              </div>
            )}
          </form>
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}
