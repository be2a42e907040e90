import { useState } from 'react';
import { Button } from '../../components/Button';
import { useAction, useTask } from '../gateway';
import { TextField } from '../kit/Controls';
import { Dialog } from '../kit/Dialog';
import { Callout, ErrorCallout, Loading } from '../kit/States';
import { navigate, serverPath } from '../route';
import { splitWords } from './launch';
import { readSavedList, SavedListButton, SavedListDialog } from './SavedList';

/** Makes the risk record of a server that is in no client's config yet. */
export function ScanDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('');
  const [launch, setLaunch] = useState('');
  const scan = useAction('records.scan', { inline: true });
  const saved = useTask(readSavedList, { inline: true });
  const [server, line] = [name.trim(), launch.trim()];
  const target = /^https?:\/\//i.test(line) ? { url: line } : { command: splitWords(line) };
  const start = () => scan.mutate({ server, target }, { onSuccess: () => navigate(serverPath(server)) });
  if (saved.data) return <SavedListDialog {...saved.data} onClose={onClose} />;
  return (
    <Dialog
      title="Scan a server"
      onClose={onClose}
      actions={
        <Button type="submit" variant="primary" disabled={!server || !line} busy={scan.isPending} onClick={start}>
          Scan
        </Button>
      }
    >
      <p className="muted">See what a server’s tools can do before you give it to an agent.</p>
      <TextField
        autoFocus
        className="mono"
        label="Command or URL"
        placeholder="uvx mcp-server-git"
        value={launch}
        onChange={setLaunch}
      />
      <TextField label="Name to keep its record under" placeholder="git" value={name} onChange={setName} />
      {line && 'command' in target && (
        <Callout tone="amber">Scanning runs this program with your rights. No tool is called.</Callout>
      )}
      <div className="row">
        <span className="grow muted small">Or run nothing, and read its tools from a JSON file.</span>
        <SavedListButton busy={saved.isPending} onChoose={saved.mutate} />
      </div>
      <ErrorCallout error={scan.error ?? saved.error} />
      {scan.isPending && <Loading label="Waiting for the server to list its tools…" />}
    </Dialog>
  );
}
