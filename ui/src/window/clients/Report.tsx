import { CircleSlash, FileWarning } from 'lucide-react';
import type { ConfigChange, ConfigProblem, ConfigReport } from '../../api/generated';
import { Visible } from '../../components/Visible';
import { DiffLines } from '../kit/Diff';
import { FilePath } from '../kit/FilePath';
import { Item, List } from '../kit/Page';
import { Callout } from '../kit/States';
import { SignInToProtect } from './SignInToProtect';

/** The edit to one entry. */
export function Change({ change: { entry, diff, needs_check } }: { change: ConfigChange }) {
  return (
    <div className="stack tight">
      <p className="small">
        <strong>
          <Visible text={entry.server} />
        </strong>{' '}
        <span className="muted">
          in <FilePath path={entry.config} />
          {needs_check && ', if the server lets Postern in'}
        </span>
      </p>
      <DiffLines lines={diff} />
    </div>
  );
}

export function ProblemItem({ problem: { config, line, message } }: { problem: ConfigProblem }) {
  return (
    <Item
      icon={<FileWarning data-tone="red" />}
      title={<FilePath path={line === null ? config : `${config}, line ${line}`} />}
      detail={<Visible text={message} multiline />}
    />
  );
}

export const hasLeftovers = ({ skipped, problems, warnings }: ConfigReport) =>
  skipped.length + problems.length + warnings.length > 0;

/** What a report leaves as it was, and why. */
export function Leftovers({ report: { skipped, problems, warnings } }: { report: ConfigReport }) {
  return (
    <>
      {warnings.map((warning) => (
        <Callout key={warning} tone="amber">
          <Visible text={warning} />
        </Callout>
      ))}
      {skipped.length + problems.length > 0 && (
        <List aria-label="Left as it was">
          {problems.map((problem) => (
            <ProblemItem key={problem.config + problem.message} problem={problem} />
          ))}
          {skipped.map(({ entry, reason }) =>
            entry.needs_sign_in ? (
              <SignInToProtect key={entry.id} entry={entry} />
            ) : (
              <Item
                key={entry.id}
                icon={<CircleSlash />}
                title={<Visible text={`${entry.server} in ${entry.client_name} is left as it was`} />}
                detail={<Visible text={reason} />}
              />
            ),
          )}
        </List>
      )}
    </>
  );
}

/** Every edit that a report proposes, then what it leaves alone. */
export function Plan({ report }: { report: ConfigReport }) {
  return (
    <>
      {report.changes.map((change) => (
        <Change key={change.entry.id} change={change} />
      ))}
      <Leftovers report={report} />
    </>
  );
}
