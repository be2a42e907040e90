import { useRef } from 'react';
import type { ServerRecord } from '../../api/generated';
import { CategoryBadge } from '../../components/Badge';
import { Button } from '../../components/Button';
import { Visible } from '../../components/Visible';
import { plural } from '../../lib/format';
import { exposeInvisible } from '../../lib/invisible';
import { call } from '../gateway';
import { CopyButton } from '../kit/Controls';
import { Dialog } from '../kit/Dialog';
import { Item, List, Section } from '../kit/Page';
import { CATEGORIES } from './categories';
import { Flags } from './Flags';
import { GradeMark } from './Grade';

const LARGEST_FILE = 64 * 2 ** 20;

/** Unlike `File.text`, this honours a byte order mark, and PowerShell saves as UTF-16. */
const textOf = (file: File) =>
  new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsText(file);
  });

export async function readSavedList(file: File) {
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} is over 64 MiB, which no list of tools is.`);
  return { name: file.name, record: await call('records.read', { text: await textOf(file) }) };
}

export function SavedListButton({ busy, onChoose }: { busy: boolean; onChoose: (file: File) => void }) {
  const chooser = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button size="small" busy={busy} onClick={() => chooser.current?.click()}>
        Open a tool list…
      </Button>
      <input
        hidden
        type="file"
        ref={chooser}
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) onChoose(file);
          // So that a corrected file can be chosen again.
          currentTarget.value = '';
        }}
      />
    </>
  );
}

/** The record of a saved `tools/list` result, which is not kept. */
export function SavedListDialog({
  name,
  record,
  onClose,
}: {
  name: string;
  record: ServerRecord;
  onClose: () => void;
}) {
  const { grade, grading, tools, recommended_policy } = record;
  const worstFirst = CATEGORIES.flatMap((category) => tools.filter((tool) => tool.category === category));
  return (
    <Dialog wide title={exposeInvisible(name)} onClose={onClose}>
      <List aria-label="Grade">
        <Item
          icon={<GradeMark grade={grade} />}
          title={`${grading.score} of 100, from its ${plural(tools.length, 'tool')} alone`}
          detail="Copy the policy that is recommended for them."
        >
          <CopyButton text={JSON.stringify(recommended_policy, null, 2)} />
        </Item>
      </List>
      <Section title="Tools">
        <List>
          {worstFirst.map(({ name, category, why, recommendation, flags }) => (
            <Item
              key={name}
              title={<Visible text={name} />}
              detail={
                <div className="stack tight">
                  <p>
                    <Visible text={`${why} Recommended: ${recommendation}`} />
                  </p>
                  <Flags flags={flags} />
                </div>
              }
            >
              <CategoryBadge category={category} />
            </Item>
          ))}
        </List>
      </Section>
    </Dialog>
  );
}
